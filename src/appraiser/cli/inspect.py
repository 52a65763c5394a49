import json

from appraiser.cli.options import Drop, Files, Group, Jobs, Json, Keep, Target, TaskName, Where


def inspect(
    files: Files,
    target: Target = None,
    task: TaskName = None,
    keep: Keep = None,
    drop: Drop = None,
    group: Group = None,
    where: Where = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Show what `fit` would do with a file, and why."""
    from appraiser.curate import Choices
    from appraiser.jobs.inspect import inspect

    found = inspect(files, Choices(target, task, keep or (), drop or (), group, where))
    if as_json:
        print(json.dumps(found.to_json(), indent=2))
    else:
        from appraiser.views.inspection import print_inspection

        print_inspection(found)
