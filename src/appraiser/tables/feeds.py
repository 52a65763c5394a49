"""XML feeds, such as Merchant Center's RSS and Atom: one row for each repeated record."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import limits
from appraiser.tables.columns import concat, distinct_names
from appraiser.tables.decoding import Text
from appraiser.tables.files import File
from appraiser.tables.nested import as_json

#: The names of an element and of those around it, outermost first.
Place = tuple[str, ...]
Attributes = dict[str, str]
Record = dict[str, str | None]

_RECORD_NAMES = {"item", "entry", "product", "offer", "listing", "record", "row"}
_PAGE = re.compile(rb"(?i)\s*(<\?[^>]*>\s*)*<(!doctype html|html|workbook\b|table[^>]*>\s*<(t[rh]|tbody|col|caption))")


def is_markup(text: Text) -> bool:
    start = rb"\s*<" if text.file.suffix == ".xml" else rb"(?i)\s*<(\?xml|!doctype|html|table|rss\b|feed\b)"
    return bool(re.match(start, text.head))


def read_feed(text: Text) -> pl.DataFrame:
    """Nested elements and attributes become columns such as `shipping_price`, and repeated ones JSON lists."""
    file = text.file
    if _PAGE.match(text.head):
        raise AppraiserError(f"{file} is a web page or an XML document, not a table. Save it as CSV or xlsx.")
    records = _Records(_place_of_records(text))
    batches = []
    for _ in _parse(Text(file), records.start, records.end, records.text):
        batches.append(_table(records.finished, file))
        records.finished.clear()
    return concat(batch for batch in batches if batch.width)


def _parse(
    text: Text,
    start: Callable[[Place, Attributes], None],
    end: Callable[[Place], None] = lambda _: None,
    characters: Callable[[str], None] | None = None,
) -> Iterator[None]:
    """Call the handlers, pausing after each chunk. Expat fetches nothing unless it is given a handler for that."""
    file, places, size = text.file, [Place()], 0

    def enter(name: str, attributes: Attributes) -> None:
        if len(places) > limits.NESTING:
            raise AppraiserError(f"{file}: an element is nested deeper than the limit of {limits.NESTING} levels.")
        places.append((*places[-1], _local(name)))
        start(places[-1], {_local(key): value for key, value in attributes.items() if not key.startswith("xml")})

    def refuse_entity(name: str, *_: object) -> None:
        raise AppraiserError(f"{file} has the XML entity {name!r}, and entities are not expanded. Write out its text.")

    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = enter
    parser.EndElementHandler = lambda _: end(places.pop())
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        for chunk in text.chunks():
            parser.Parse(chunk if size else chunk.lstrip())
            size += len(chunk)
            limits.check_whole(size, str(file))
            yield
        parser.Parse(b"", True)
        yield
    except expat.ExpatError as error:
        raise AppraiserError(
            f"{file}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)})."
        ) from error


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _place_of_records(text: Text) -> Place:
    """Of the elements that repeat or are named as records, the one that holds most of the file."""
    counts: Counter[Place] = Counter()
    fields: Counter[Place] = Counter()

    def count(place: Place, attributes: Attributes) -> None:
        counts[place] += 1
        fields[place] += len(attributes)

    for _ in _parse(text, count):
        limits.check_columns(len(counts), str(text.file))
        for standard in ("rss", "channel", "item"), ("feed", "entry"):
            if standard in counts:
                return standard
    for place in sorted(counts, key=len, reverse=True):
        fields[place[:-1]] += counts[place] + fields[place]
    repeated = [place for place in counts if len(place) > 1 and counts[place] > counts[place[:-1]] and fields[place]]
    # A name decides between products in repeated categories and the categories themselves.
    named = [place for place in counts if place[-1].lower() in _RECORD_NAMES and 2 * fields[place] > fields[()]]
    if not (candidates := [place for place in named if place in repeated] or repeated or named):
        raise AppraiserError(f"{text.file} is XML without repeated records, such as <item>. Save it as CSV or xlsx.")
    return max(candidates, key=fields.__getitem__)


class _Records:
    """Builds each element at one place, and keeps only its fields."""

    def __init__(self, place: Place) -> None:
        self.finished: list[Record] = []
        self._place = place
        self._builder: TreeBuilder | None = None

    def start(self, place: Place, attributes: Attributes) -> None:
        if place == self._place:
            self._builder = TreeBuilder()
        if self._builder:
            self._builder.start(place[-1], attributes)

    def text(self, characters: str) -> None:
        if self._builder:
            self._builder.data(characters)

    def end(self, place: Place) -> None:
        if self._builder:
            element = self._builder.end(place[-1])
            if place == self._place:
                self.finished.append(_record(element))
                self._builder = None


def _record(element: Element) -> Record:
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name, value in _fields(element, ""):
        found[name or element.tag][value] = None  # <title> and <g:title> often say the same
    values = {name: list(filter(None, distinct)) for name, distinct in found.items()}
    return {name: as_json(texts) if len(texts) > 1 else next(iter(texts), None) for name, texts in values.items()}


def _fields(element: Element, name: str) -> Iterator[tuple[str, str]]:
    attributes, prefix = dict(element.attrib), f"{name}_" if name else ""
    has_own_text = any(text and text.strip() for text in [element.text, *(child.tail for child in element)])
    if name and has_own_text and "name" in attributes:  # <param name="Colour">red</param>
        name = attributes.pop("name")
        prefix = f"{name}_"
    yield from ((prefix + key, value) for key, value in attributes.items())
    is_markup = bool(name and len(element)) and (has_own_text or attributes.get("type") == "xhtml")
    if is_markup:
        yield name, " ".join(" ".join(element.itertext()).split())
    elif len(element):
        for child in element:
            yield from _fields(child, prefix + child.tag)
    elif has_own_text or (name and not attributes):
        yield name, (element.text or "").strip()


def _table(records: list[Record], file: File) -> pl.DataFrame:
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_columns(len(keys), str(file))
    return pl.DataFrame(
        pl.Series(name, [record.get(key) for record in records], pl.String)
        for key, name in zip(keys, distinct_names(keys), strict=True)
    )
