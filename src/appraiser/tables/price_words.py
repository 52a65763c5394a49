"""The words that stand beside an amount in a price cell, and what each does to it."""

import re
import unicodedata
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from appraiser.tables import currencies, units


class Kind(StrEnum):
    """One letter each, so that a regular expression can describe a cell's wording."""

    FIGURE = "N"
    CURRENCY = "C"
    SCALE = "S"
    #: Leaves the amount as it is: "from", "obo", "incl. VAT".
    QUALIFIER = "Q"
    #: Makes the amount something other than the price: "off", "deposit", "under".
    DISQUALIFIER = "X"
    #: A charge that the price may include or not, "plus shipping", and that alone is no price.
    SHIPPING = "D"
    PER = "/"
    PIECE = "E"
    PERIOD = "T"
    UNIT = "U"
    PERCENT = "%"
    MINUS = "-"
    OTHER = "W"


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int


_QUALIFIERS = """
n.o.t.k o.n.v.o p.p w/ l'unité
+ each ea apiece cadauno c/u p/st p.st versand_möglich from starting starts start at only just now today
sale price asking ask approx about around ca circa onwards and_up obo o.b.o or best nearest near offer
offers ono o.n.o ovno firm fixed neg nego negotiable negotiables non not cash incl inc including
included excl ex exc excluding plus vat tax taxes gst net nett gross free gratis frei hors más più
shipped delivered postpaid with in mrp ab nur vb vhb fp festpreis verhandelbar verhandlungsbasis preis
inkl zzgl exkl mwst ust netto brutto à_partir_de a_partir_de dès prix à_débattre a_debattre négociable
ferme ttc ht tva desde precio negociable negociables conversable fijo iva a_partir preço negociável
à_vista no_pix da a_partire_da prezzo trattabili trattabile tratt inclusa vanaf v.a prijs bieden vast
vaste btw k.k v.o.n från fra pris moms mva alk alkaen alv od cena do_negocjacji do_uzgodnienia dohodou
s_dph bez_dph vč dph de_la negociabil tól től alku irányár áfa bruttó nettó kdv pazarlık pazarlıklı den
dan от від цена ціна торг договорная с_ндс ндс с_ддс από φπα mulai harga net bisa từ giá thương_lượng من
يبدأ قابل_للتفاوض قابل_مذاكره از 起 起售 约 約 售价 价格 价 含税 包邮 可议 可议价
可小刀 左右 税込 税込み 税抜 税抜き 税別 本体 から より 送料込 送料込み
送料無料 부터 약 เริ่มต้น से
"""
_DISQUALIFIERS = """
purchase win reduced_by versandkostenfrei_ab
< > off save saving savings discount coupon voucher rebate cashback credit deposit down downpayment emi
was were under over below above up_to upto less_than more_than by extra fee fees gift_card call tel
phone spend rabatt sparen spare gespart ersparnis gutschein anzahlung kaution statt bis unter über
nachlass pfand günstiger réduction reduction remise économisez économie acompte caution frais jusqu
moins avant descuento dto ahorra ahorro ahorre antes hasta enganche anticipo fianza cuota cuotas menos
desconto economize poupe entrada até parcelas sconto risparmi risparmia acconto fino korting bespaar
aanbetaling tot spara rabat taniej oszczędzasz zniżka rata zaliczka sleva ušetříte záloha reducere
kedvezmény indirim peşinat diskon hemat potongan dp cicilan giảm cọc скидка экономия залог взнос до
знижка отстъпка έκπτωση خصم وفر تخفیف 减 省 优惠 券 首付 定金 押金 引 割引 頭金 以下 以上 할인 보증금 ลด छूट
"""
_SHIPPING = """
shipping postage delivery versand versandkosten livraison envío envio frete portes spedizione
verzendkosten frakt dostawa wysyłka doprava kargo ongkir доставка 运费 送料 배송비
"""
_PER = "/ per pro par por je za el la al a an the в за للـ 每"
_PIECES = """
pc pcs piece item unit pair set pack box stück stk st pièce unité unidad ud uds
u cada un unidade pezzo pz cad stuk stuks styck kpl szt ks kus buc db adet buah
cái шт бр τεμ 个 個 件 台 本 枚 개 ชิ้น
"""
_PERIODS = {
    "hour": "hour hr h hourly stunde std heure hora ora uur час 小时",
    "day": "day daily tag jour día dia giorno dag dzień день сутки 天 日",
    "night": "night nightly nacht nuit noche noite notte noc ночь 晚 泊 박",
    "week": "week wk pw weekly woche semaine semana settimana неделю 周 週",
    "month": "month mo mth pm p.m p/m pcm monthly monat monatlich mtl mois mes mês mensual mensal mese maand mån mnd "
    "md kk mies miesiąc měsíc lună hó ay aylık bulan bln tháng мес месяц شهريا 月 월 เดือน",
    "year": "year yr pa p.a annum yearly jahr año ano anno jaar år rok tahun thn năm год 年 년",
}
_SCALES = {
    10**3: "k grand rb ngàn tsd т.р к",
    10**4: "w",
    10**5: "lakhs lac lacs l",
    10**6: "m mn mm mill jt tr 百万 백만",
    10**7: "cr crores 千万 천만",
    10**9: "b bn billions tỷ tỉ ty",
}
# Scales in one language and ordinary words in a more common one.
_NO_SCALES = {"min", "mia", "mie", "mano", "kun", "kilu", "mil m"}
_LONGEST_WORD = 28
FIGURE = r"(?:[.,])?[0-9]+(?:[.,'’][0-9]+| [0-9]{3}(?![0-9]))*(?:[eE][-+]?[0-9]+)?"
_SIGNS = {**dict.fromkeys("-−–—", Kind.MINUS), "%": Kind.PERCENT, "٪": Kind.PERCENT}


def _words(listed: str) -> list[str]:
    return [unicodedata.normalize("NFKC", word).replace("_", " ") for word in listed.split()]


PERIODS = {word: period for period, listed in _PERIODS.items() for word in _words(listed)}


@cache
def scales() -> dict[str, int]:
    """What each word multiplies a figure by. "mil" is a thousand and "mil." a million, so a point can count."""
    known = {word: size for word, size in currencies.cldr()["scales"].items() if word not in _NO_SCALES}
    informal = {word: size for size, listed in _SCALES.items() for word in _words(listed)}
    return {word.rstrip("."): size for word, size in known.items()} | known | informal


@cache
def _kinds() -> dict[str, Kind]:
    listed = {
        Kind.PER: _PER,
        Kind.PIECE: _PIECES,
        Kind.QUALIFIER: _QUALIFIERS,
        Kind.DISQUALIFIER: _DISQUALIFIERS,
        Kind.SHIPPING: _SHIPPING,
    }
    measures = dict.fromkeys([*units.NAMES, "sq.ft", "qm", "mq", "кг", "平", "平米", "斤"], Kind.UNIT)
    words = {word: kind for kind, each in listed.items() for word in _words(each)}
    return measures | dict.fromkeys(PERIODS, Kind.PERIOD) | words | _SIGNS


def tokens(cell: str) -> Iterator[Token]:
    """A cell's figures and words. Punctuation that means nothing is left out.

    >>> "".join(token.kind for token in tokens("ab 1,5 Mio. € VB*"))
    'QNSCQ'
    """
    position, previous = 0, None
    while position < len(cell):
        token = _token_at(cell, position, previous)
        position += len(token.text) if token else 1
        if token:
            previous = token.kind
            if previous != Kind.FIGURE and token.text[-1].isalpha() and cell.startswith(".", position):
                position += 1  # the point of "Rs.499" is no decimal mark
            yield token


def _token_at(cell: str, start: int, previous: Kind | None) -> Token | None:
    if figure := re.compile(FIGURE).match(cell, start):
        return Token(Kind.FIGURE, figure[0], start)
    ends = [end for end in range(start + 1, len(cell) + 1) if _is_boundary(cell, end)]
    for end in reversed(ends):
        if end - start <= _LONGEST_WORD and (kind := _kind_of(cell[start:end], previous)):
            return Token(kind, cell[start:end], start)
    return Token(Kind.OTHER, cell[start : ends[0]], start) if cell[start].isalpha() else None


def _kind_of(word: str, previous: Kind | None) -> Kind | None:
    """Many short words have several meanings, and what stands before one picks among them."""
    lower = word.lower()
    kind = _kinds().get(lower)
    if previous == Kind.FIGURE and lower in scales():
        return Kind.SCALE
    if previous == Kind.PER and kind:
        return kind
    is_sign = len(word) == 1 and unicodedata.category(word) == "Sc"
    is_free = kind in (None, Kind.UNIT) or (previous == Kind.FIGURE and word.isupper())  # "500 DA", but "DA 5 €"
    is_dollar = re.fullmatch(r"[A-Z]{1,3}\$", word)
    if (is_sign or is_dollar or currencies.spelled(word)) and is_free:
        return Kind.CURRENCY
    return kind


def _is_boundary(cell: str, position: int) -> bool:
    """Whether a word may end here. In scripts without spaces it may end anywhere."""
    pair = cell[position - 1 : position + 1]
    is_spaced_letter = (unicodedata.category(each)[0] in "LM" and not _is_unspaced(each) for each in pair)
    return len(pair) < 2 or not all(is_spaced_letter)


def _is_unspaced(letter: str) -> bool:
    return "\u0e00" <= letter <= "\u0eff" or "\u3000" <= letter <= "\ud7ff"
