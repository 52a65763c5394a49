import sys
from pathlib import Path
from typing import Annotated

from appraiser.cli.encoder_option import EncoderName, encoder_choice
from appraiser.cli.market_options import MarketOptions
from appraiser.cli.options import Files, Jobs, Scheduler, Seed, TableOptions, output_option
from appraiser.runtime.progress import log


def audit(
    files: Files,
    *,
    output: Annotated[Path | None, output_option("Write every row with its verdict here.", "OUT")] = None,
    market_options: MarketOptions,
    table_options: TableOptions,
    encoder: EncoderName = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the prices that look wrong, and estimate those that are missing."""
    from appraiser.jobs.audit import audit_files
    from appraiser.model.market_training import MarketFiles
    from appraiser.tables.places import locate
    from appraiser.views.rows import print_audit

    market = MarketFiles.given(**market_options.arguments())
    result = audit_files(
        files, market, table_options.choices(), output, seed, scheduler, encoder=encoder_choice(encoder)
    )
    if output or sys.stdout.isatty():
        print_audit(result.table, result.plan, result.flagged, locate(files, len(result.given)))
    else:
        result.write(files, None)
    if output:
        log.info(f"Wrote every row with its verdict to {output}.")
