import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Jobs, Scheduler, Seed, option, output_option
from appraiser.runtime.progress import log


@dataclass
class RuleOptions:
    """Each overrules the rules file."""

    max_change: Annotated[str | None, option("No price moves further. Default: 10%.", "10%")] = None
    min_margin: Annotated[str | None, option("No price is lowered below this margin on its cost.", "20%")] = None
    position: Annotated[str | None, option("Aim above or below the market's median.", "-2%|lowest")] = None
    round: Annotated[str | None, option("An ending or a multiple. Default: the shop's endings.", ".99|5|none")] = None
    only: Annotated[str | None, option("Move prices one way only.", "raise|lower")] = None
    fill: Annotated[bool | None, typer.Option("--fill", help="Also give a price to listings that have none.")] = None
    where: Annotated[str | None, option("Change only matching rows, such as \"Type = 'Helmet'\".", "CONDITION")] = None
    floor: Annotated[str | None, option("No price is lowered below this column.", "COL")] = None
    ceiling: Annotated[str | None, option("No price is raised above this column.", "COL")] = None
    cost: Annotated[str | None, option("The cost's column. Default: detected.", "COL")] = None


def reprice(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="My shop's export, or any table of prices.")],
    *,
    market: Annotated[list[str] | None, option("A competitor's file. Repeat for more.", "FILE")] = None,
    model: Annotated[Path | None, option("Judge by this model, in place of an audit.", "DIR")] = None,
    output: Annotated[
        Path | None, output_option("Write the file to import here, with a log and a report.", "OUT")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Write the whole export, not the least to import.")] = False,
    rules: Annotated[Path | None, option("A TOML file of rules, with values by category or vendor.", "FILE")] = None,
    rule_options: RuleOptions,
    rename: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="MINE_COL=MARKET_COL", help="These columns hold the same thing."),
    ] = None,
    rates: Annotated[list[str] | None, option("What a currency is worth in mine. Repeat for more.", "EUR=1.08")] = None,
    marks: Annotated[Path | None, option("A file of pairs from compare, marked right or wrong.", "FILE")] = None,
    target: Annotated[str | None, option("My price column. Default: what the buyer pays.", "COL")] = None,
    drop: Annotated[list[str] | None, option("Never use this column as evidence.", "COL")] = None,
    group: Annotated[str | None, option("Rows that share this column's value are one product.", "COL")] = None,
    decimal: Annotated[str | None, option("The decimal mark of prices such as 1.299.", ".|,")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Propose new prices within your rules, and write a file that the shop can import."""
    from appraiser.curate import Choices
    from appraiser.jobs.pricing_evidence import Sources
    from appraiser.jobs.reprice import Outputs, Request, reprice_files
    from appraiser.model import options
    from appraiser.views.repricing import summary

    pairs, worth = options.pairs(rename or (), "--map"), options.rates(rates or ())
    sources = Sources(market or None, model, pairs, worth, marks, seed, scheduler)
    choices = Choices(target=target, drop=drop or (), group=group, decimal=decimal)
    request = Request(files, sources, choices, rules, vars(rule_options), output, whole)
    repricing, log_style = reprice_files(request)
    if output or sys.stdout.isatty():
        print(summary(repricing))
    else:
        log_style.print(repricing.log)
        log.info(summary(repricing))
    if output:
        written = Outputs.beside(output)
        log.info(f"Wrote the file to import to {output}, the log to {written.log} and the report to {written.report}.")
    else:
        log.info("No file was written. Use -o for the file to import, with a log of every change and a report.")
