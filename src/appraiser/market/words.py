"""The words that tell two products apart, whatever their make."""

from appraiser.curate.fingerprints import COLOURS, SIZES
from appraiser.curate.names import vocabulary
from appraiser.tables.units import INCHES, LITRES, POUNDS

PLATFORMS = vocabulary("mac windows linux ps3 ps4 ps5 xbox wii")
#: Two names that each have a word of one of these sets, which the other lacks, differ in that respect.
ALTERNATIVES = [
    ("size", SIZES),
    ("size", vocabulary("aa aaa aaaa")),
    ("size", vocabulary("twin queen king")),
    ("colour", COLOURS | vocabulary("cyan magenta")),
    ("platform", PLATFORMS),
    ("variant", vocabulary("men women boys girls kids")),
    ("variant", vocabulary("left right")),
    ("variant", vocabulary("front rear")),
    ("variant", vocabulary("wired wireless")),
    ("variant", vocabulary("edt edp edc")),
    ("variant", vocabulary("shampoo conditioner")),
    ("binding", vocabulary("paperback hardcover ebook audiobook")),
]
CONDITIONS = vocabulary("refurbished used openbox")
#: Words that make another model or licence of the same line, even if only one name has them.
EDITIONS = vocabulary("pro plus max mini ultra lite air slim fe upgrade academic magnum zero diet decaf")
#: Words that do so where the other name has another of them.
GRADES = EDITIONS | vocabulary(
    "se basic standard deluxe premium premier platinum ultimate advanced enterprise server oem"
)
ACCESSORIES = vocabulary(
    "case cover sleeve skin protector charger cable adapter mount stand holder strap battery remote filter cartridge "
    "refill replacement bag dock lid bracket warranty"
)
#: What a shop puts before the brand.
OPENINGS = vocabulary(
    "the new genuine original official sale organic fresh premium bio neu der die das nouveau le la les"
)
#: German and French, without accents. Braun is left out, since it is a brand too.
_TRANSLATIONS = {
    **{"black": "schwarz noir noire", "white": "weiß weiss blanc blanche", "gray": "grau gris grise"},
    **{"red": "rot rouge", "blue": "blau bleu bleue", "green": "grun gruen vert verte", "yellow": "gelb jaune"},
    **{"silver": "silber argent", "brown": "marron", "pink": "rosa", "purple": "lila"},
    **{"men": "herren homme hommes", "women": "damen femme femmes", "kids": "kinder enfant enfants"},
    **{"refurbished": "generaluberholt reconditionne reconditionnee", "used": "gebraucht"},
    **{"case": "hulle schutzhulle handyhulle coque etui", "cover": "housse abdeckung", "bag": "tasche sacoche"},
    **{"charger": "ladegerat chargeur", "cable": "kabel ladekabel", "holder": "halterung", "battery": "ersatzakku"},
    **{"protector": "schutzfolie panzerglas", "remote": "fernbedienung telecommande", "refill": "nachfullpack"},
    **{"decaf": "entkoffeiniert decafeine", "shampoo": "shampooing", "conditioner": "spulung"},
    **{"paperback": "taschenbuch broche", "hardcover": "gebunden gebundene relie"},
}
SPELLINGS = {
    **{word: english for english, words in _TRANSLATIONS.items() for word in words.split()},
    **{"hardback": "hardcover", "softcover": "paperback", "decaffeinated": "decaf"},
    **{"grey": "gray", "blk": "black", "wht": "white", "professional": "pro", "prof": "pro", "dlx": "deluxe"},
    **{"upg": "upgrade", "upgr": "upgrade", "std": "standard", "acad": "academic", "ii": "2", "iii": "3", "iv": "4"},
    **{"upsell": "upgrade", "student": "academic", "education": "academic", "educational": "academic"},
    **{"win": "windows", "macintosh": "mac", "renewed": "refurbished", "mens": "men", "womens": "women"},
    **{"ladies": "women", "childrens": "kids", "cordless": "wireless", "corded": "wired"},
}
#: Each is read as one word.
PHRASES = {
    **{"eau de toilette": "edt", "eau de parfum": "edp", "eau de cologne": "edc"},
    **dict.fromkeys(("open box", "open-box", "b-ware"), "openbox"),
    **dict.fromkeys(("pre-owned", "preowned", "second hand", "second-hand"), "used"),
}
SIZE_LETTERS = {"s": "small", "m": "medium", "l": "large"}
#: Each unit's kind of measure, and what it is worth in that kind.
UNITS = {
    **{unit: ("weight", size) for unit, size in POUNDS.items()},
    **{unit: ("length", size) for unit, size in {**INCHES, "'": 1.0, "”": 1.0}.items()},
    **{unit: ("volume", size) for unit, size in LITRES.items()},
    **dict.fromkeys(("fl oz", "fl. oz", "fl.oz", "floz"), ("volume", 0.02957)),
    "go": ("capacity", 1.0),
    **{"mb": ("capacity", 0.001), "gb": ("capacity", 1.0), "tb": ("capacity", 1000.0)},
    **dict.fromkeys(("w", "watt"), ("power", 1.0)),
    **dict.fromkeys(("v", "volt"), ("voltage", 1.0)),
    **dict.fromkeys(("mp", "megapixel"), ("pixels", 1.0)),
    **dict.fromkeys(("yr", "year"), ("years", 1.0)),
    **dict.fromkeys(("u", "user", "usr"), ("users", 1.0)),
    **{"mhz": ("frequency", 0.001), "ghz": ("frequency", 1.0), "mah": ("charge", 1.0), "port": ("ports", 1.0)},
    **{"iu": ("dose", 1.0), "hz": ("frequency", 1e-9), "lumen": ("light", 1.0), "speed": ("gears", 1.0)},
}
