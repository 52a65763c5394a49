"""Excel opens a workbook only if its extension agrees with what it declares of macros."""

from pathlib import Path

from appraiser.runtime.progress import log
from appraiser.tables.xlsx import markup
from appraiser.tables.xlsx.package import Package

_TYPES, _LINKS = "[content_types].xml", "xl/_rels/workbook.xml.rels"
_PLAIN = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_WITH_MACROS = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"


def declare_macros(path: Path) -> None:
    """Make a new .xlsx file fit for the extension .xlsm."""
    package = Package(path.read_bytes(), str(path))
    package.save(path, parts_for(".xlsm", package))


def parts_for(suffix: str, package: Package) -> dict[str, str | None]:
    """The parts that differ in a copy with this extension. None stands for one that goes."""
    types = package.text(_TYPES)
    if suffix == ".xlsm":
        return {_TYPES: types.replace(_PLAIN, _WITH_MACROS)}
    macros = [part for part in package.parts if "vbaproject" in part]
    if macros:
        log.warning(
            f"An .xlsx file cannot hold macros. To keep those of {package.name}, end the output's name in .xlsm."
        )

    def unless_of_macros(tag: str) -> str:
        return "" if "vbaproject" in tag.lower() else tag

    return {
        **dict.fromkeys(macros),
        _TYPES: markup.changed(types.replace(_WITH_MACROS, _PLAIN), "(?:Default|Override)", unless_of_macros),
        _LINKS: markup.changed(package.text(_LINKS), "Relationship", unless_of_macros),
    }
