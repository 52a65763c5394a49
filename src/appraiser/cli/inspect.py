import json

from appraiser.cli.options import Files, Jobs, Json, TableOptions


def inspect(
    files: Files,
    table_options: TableOptions,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Show what `fit` would do with a file, and why."""
    from appraiser.jobs.inspect import inspect

    found = inspect(files, table_options.choices())
    if as_json:
        print(json.dumps(found.to_json(), indent=2))
    else:
        from appraiser.views.inspection import print_inspection

        print_inspection(found)
