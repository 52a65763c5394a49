"""What a column's heading says about its role in a comparison, in the languages that shops commonly export."""

import re

from appraiser.market.descriptions import plain
from appraiser.tables.columns import ordered_words

_OF_THE_ITEM = "(?:product|produkt|item|article|artikel|listing|offer|variant|googleshopping|g)?"
_IN_OTHER_ORDER = "(?:(?:d[aeiou]l?)?(?:produit|producto|prodotto|produto|articulo|article))?"
_NUMBER = "(?:number|num|no|nr|nummer|code|id)"
#: For each role, the headings in order of preference, without accents or separators.
_HEADINGS = {
    "barcode": (
        r"(?:gtin|ean|upc|isbn|jan)\d*(?:code|nummer|number)?|barcodes?|strichcode|cod\w*barr\w+|gtinupcean.*",
    ),
    "part_number": (
        f"mpn|(?:manufacturers?|mfr|mfg|hersteller)(?:part|model|artikel|teile)?(?:{_NUMBER}|sku)|han|"
        f"(?:part|teile){_NUMBER}|pn|ref(?:erence)?(?:du)?fabricant|referenciafabricante|codiceproduttore",
        f"modell?[eo]?{_NUMBER}?",
    ),
    "id": (
        "id|uuid|guid",
        f"(?:seller|shop|stock)?sku|asin|ugs|art{_NUMBER}|{_NUMBER}|ref|reference|referencia|codigo|codice|key",
    ),
    "title": (
        "title|titel|titre|titulo|titolo|tytul|название|наименование|标题|商品名称?|상품명",
        "name|nom|nombre|nome|naam|namn|navn|nimi|nazwa|nazev|bezeichnung|designation|libelle|denominazione|名称",
        "product|produkt|produit|producto|prodotto|produto|item|artikel|article|articulo|listing|headline",
    ),
    "brand": (
        "(?:brand|marken?|marque|marca|merk|marka|varumarke|бренд|品牌|ブランド)(?:name)?",
        "(?:manufacturer|mfr|mfg|make|maker|hersteller|fabricante?|produttore|fabrikant|producent|publisher)(?:name)?",
        "producer|producteur|erzeuger|winery|weingut|brewery|brauerei|distillery",
        "vendor",
    ),
    "description": (
        "(?:long|full)?desc(?:ription|r)?(?:html)?|beschreibung|descripcion|descrizione|descricao|omschrijving|"
        "beschrijving|beskrivning|opis|описание|描述|body(?:html)?",
        "shortdescription|kurzbeschreibung|details|features|summary|about",
    ),
    "category": (
        "(?:main)?(?:categor(?:y|ies|ie|ia|ias)|kategori(?:e|en|a)?|категория|分类)(?:name)?|warengruppe",
        "type|department|genre",
    ),
    "options": (
        r"colou?r|farbe|couleur|colore|cor|kleur|size|gro(?:ss|ß)e|groesse|taille|talla|taglia|tamanho|maat|capacity|"
        r"storage|flavou?r|variante?|variation|options?\d?(?:value)?|condition|zustand",
    ),
    "pack": ("pack(?:size|count|qty|quantity|of)?|(?:units|items|pieces)perpack|multipack|packungsgro(?:ss|ß)e|vpe",),
    "source": ("(?:competitor|retailer|merchant|seller|shop|store|site|source|anbieter|handler)(?:name)?|sourcefile",),
    "product": ("parent(?:id|sku|asin)?|groupid",),
}
#: What tells products apart only if both shops give it, each in the spellings of its heading.
TRAITS = {
    "year": ("vintage|(?:model|release)?year|jahr(?:gang)?|(?:modell|bau)jahr|millesime|annee|annata|anada|cosecha",),
    "author": ("authors?|autor(?:in)?|auteur|artist",),
    "weight": ("weight|gewicht|poids",),
    "edition": ("edition|auflage|version",),
    "binding": ("binding|einband|format",),
    "contents": ("volume|(?:bottle|unit)size|netweight|inhalt|fullmenge|contenance",),
    "memory": ("memory|ram|speicher|arbeitsspeicher|memoire",),
    "shade": ("shade|farbton|teinte",),
    "scent": ("scent|duft|geschmack|saveur",),
}
#: A measure that is split over two columns.
_MEASURE_PARTS = {
    "amount": ("size|contents?|volume|netweight|inhalt|fullmenge|contenance",),
    "quantity": ("quantity|qty|amount|menge|quantite",),
    "unit": ("(?:size|content)?unit|uom|unitofmeasure|(?:mengen|maß|mass)?einheit|unite",),
}
_PATTERNS = {
    role: [re.compile(f"{_OF_THE_ITEM}(?:{each}){_IN_OTHER_ORDER}") for each in headings]
    for role, headings in (_HEADINGS | TRAITS | _MEASURE_PARTS).items()
}
_MEANINGLESS = re.compile(r"(?:col|column|field|var|unnamed|spalte|attr|[a-z])?\d*|[a-z]{1,2}")


def headed_as(role: str, columns: list[str]) -> list[str]:
    """The columns whose heading names a role or a trait, likeliest first.

    >>> headed_as("title", ["Brand name", "Nom du produit", "item_title"])
    ['item_title', 'Nom du produit']
    """
    found = [name for pattern in _PATTERNS[role] for name in columns if pattern.fullmatch(_letters(name))]
    return list(dict.fromkeys(found))


def is_meaningless(heading: str) -> bool:
    return bool(_MEANINGLESS.fullmatch(_letters(heading))) and heading.lower() != "id"


def _letters(heading: str) -> str:
    return "".join(ordered_words(plain(heading)))
