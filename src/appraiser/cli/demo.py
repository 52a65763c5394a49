import shlex
from pathlib import Path
from typing import Annotated

from appraiser.cli.options import Jobs, output_option
from appraiser.runtime.progress import log, printable


def demo(
    output: Annotated[Path, output_option("Where the model, report and sample files go.")] = Path("appraiser-demo"),
    jobs: Jobs = None,
) -> None:
    """Try it offline on a synthetic catalogue."""
    log.info("This demo uses a synthetic catalogue: every brand and price in it is invented.")

    from appraiser.jobs.demo import COMPETITOR, LISTING, SAMPLE, demo
    from appraiser.views.leaderboard import print_findings
    from appraiser.views.rows import print_explanation, print_rows

    result = demo(output)
    print_findings(result.findings)
    print("\nThe estimate for a new synthetic listing, and why:")
    print_rows(result.predict(LISTING), result.model.plan)
    print_explanation(result.explain(LISTING)[0], result.model.plan)

    folder, sample, competitor = (shlex.quote(printable(str(output / name))) for name in ("", SAMPLE, COMPETITOR))
    print(
        f"Open {printable(str(output / 'report.html'))} in a browser, then try:\n",
        f'  appraiser predict {folder} --text "Vorwick Classic Acoustic Guitar" --explain',
        f"  appraiser predict {folder} {sample} -o priced.xlsx",
        f"  appraiser audit {sample}",
        f"  appraiser compare {sample} {competitor} -o compared.xlsx",
        f"  appraiser serve {folder}",
        "  appraiser fit YOUR_FILE.csv",
        sep="\n",
    )
