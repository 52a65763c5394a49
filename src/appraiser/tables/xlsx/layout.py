"""What must follow when a sheet gets columns: their widths, and the filters and tables that they join."""

import re
from collections.abc import Mapping, Sequence

from appraiser.tables.xlsx import markup
from appraiser.tables.xlsx.markup import Range, attribute, first, number, with_attributes, with_content
from appraiser.tables.xlsx.package import Package


def with_room(xml: str, block: Range, widths: Sequence[int]) -> str:
    """A sheet that shows the added columns. Its filter takes them in, or sorting would part them from their rows."""
    prefix = markup.prefix_of(xml)
    if not first(xml, "cols"):
        xml = xml.replace(f"<{prefix}sheetData", f"<{prefix}cols/><{prefix}sheetData", 1)
    xml = markup.changed(xml, "cols", lambda tag: _with_widths(tag, block, widths, prefix), count=1)
    xml = markup.changed(xml, "dimension", lambda tag: _reaching(tag, block), count=1)
    return markup.changed(xml, "autoFilter", lambda tag: _reaching(tag, block) if _adjoins(tag, block) else tag)


def _with_widths(tag: str, block: Range, widths: Sequence[int], prefix: str) -> str:
    """Widths are set for runs of columns, counted from 1, and runs may not overlap."""
    runs = [
        f'<{prefix}col min="{column}" max="{column}" width="{width}" customWidth="1"/>'
        for column, width in enumerate(widths, block.left + 1)
    ]
    for run in markup.elements(tag, "col"):
        low, high = number(run, "min"), number(run, "max")
        if low <= block.left:
            runs.append(with_attributes(run, max=min(high, block.left)))
        if high > block.right + 1:
            runs.append(with_attributes(run, min=max(low, block.right + 2)))
    return with_content(tag, "".join(sorted(runs, key=lambda run: number(run, "min"))))


def _adjoins(tag: str, block: Range) -> bool:
    own = Range.at(attribute(tag, "ref"))
    return own is not None and own.top == block.top and own.right + 1 == block.left


def _reaching(tag: str, block: Range) -> str:
    own = Range.at(attribute(tag, "ref"))
    return with_attributes(tag, ref=own._replace(right=max(own.right, block.right))) if own else tag


def extended_tables(
    package: Package, sheet: str, block: Range, names: Sequence[str], renamed: Mapping[str, str]
) -> dict[str, str]:
    """Excel calls a workbook damaged if a table's list of columns differs from its header cells."""

    def rename(column: str) -> str:
        name = renamed.get(attribute(column, "name").strip())
        return with_attributes(column, name=name) if name else column

    def extend(table: str) -> str:
        own = Range.at(attribute(table, "ref"))
        if not own or own.top != block.top or attribute(table, "headerRowCount") == "0":
            return table
        table = markup.changed(table, "tableColumn", rename)
        columns = list(markup.elements(table, "tableColumn"))
        taken = {attribute(column, "name").casefold() for column in columns}
        is_plain = attribute(table, "tableType", "worksheet") == "worksheet"  # and not filled by a query
        if not (is_plain and _adjoins(table, block) and taken.isdisjoint(map(str.casefold, names))):
            return table
        last_id = max((number(column, "id") for column in columns), default=0)
        empty = f"<{markup.prefix_of(table)}tableColumn/>"
        columns += [with_attributes(empty, id=id_, name=name) for id_, name in enumerate(names, last_id + 1)]
        table = markup.changed(table, "tableColumns", lambda tag: markup.with_children(tag, columns))
        return _reaching(markup.changed(table, "autoFilter", lambda tag: _reaching(tag, block)), block)

    return {
        part: markup.changed(package.text(part), "table", extend) for part in package.related(sheet, "table").values()
    }


def renamed_references(
    package: Package, sheet: str, texts: Mapping[str, str], renamed: Mapping[str, str]
) -> dict[str, str]:
    """The parts whose formulas name a renamed column of a table, as in Stock[[#This Row],[low]]."""
    tables = list(package.related(sheet, "table").values())
    if not (tables and renamed):
        return {}
    table_names = "|".join(re.escape(attribute(first(texts[part], "table"), "displayName")) for part in tables)
    reference = re.compile(rf"(?<![\w.])(?:{table_names})\[(?:[^\[\]]|\[[^\[\]]*\])*\]")

    def rename(found: re.Match[str]) -> str:
        return re.sub(r"(?<=\[)[^\[\]]+(?=\])", lambda name: renamed.get(name[0], name[0]), found[0])

    parts = [*package.sheets.values(), *tables]
    return {part: reference.sub(rename, texts.get(part) or package.text(part)) for part in parts}
