"""The words of column names in English, so that the rules about names are written once for every language."""

import re

from appraiser.tables.columns import ordered_words

#: Each meaning, and its spellings. One in a script without spaces is found anywhere in a name.
_SPELLINGS = {
    "price": "price preis preise prix tarif precio precios prezzo preço preco preu prijs pris priset hinta cena "
    "ceny cijena kaina preț preţ pret ár ára цена ціна стоимость вартість τιμή τιμη fiyat fiyatı fiyati harga giá "
    "מחיר سعر قیمت कीमत मूल्य ราคา 价 價 価 价格 價格 价钱 價錢 価格 値段 料金 가격",
    "selling price": "vk pvp 售价 售價 売価 売値 판매가 판매가격",
    "unit price": "単価 单价 單價 단가",
    "list price": "pvpr 定価 定价 定價 原价 原價 标价 市场价 吊牌价 정가 정상가 소비자가",
    "cost price": "原価 仕入値 원가 매입가 공급가 도매가",
    "promo price": "特価 特价 特價 할인가 특가",
    "selling": "selling sell verkauf vente venta vendita venda verkoop salg salgs försäljning utsalg myynti sprzedaży "
    "prodejní vânzare vanzare eladási продажи продажу πώλησης satış satiş satis jual bán بيع فروش ขาย 销售 "
    "銷售 出售 成交 现 現 販売 판매",
    "retail": "retail laden endkunden público publico pubblico varejo detaliczna розничная perakende eceran 零售 小売",
    "new": "neu nieuw",
    "promo": "angebot aktion sonder promotion promotionnel soldé oferta rebajado promocional offerta scontato actie "
    "aanbieding rabatterat kampanj tilbud tarjous promocyjna akční акционная indirimli 促销 促銷 优惠 折后 活动 セール",
    "list": "list listen katalog catalogue lista listino tabela advies cirka ovh katalogowa liste 希望 参考 建议 建議",
    "regular": "regular regulärer normal normale normaali régulier ordinarie regularna 通常",
    "old": "alt alter streich ancien barré anterior antes vecchio oude stara старая eski gốc",
    "purchase": "purchase einkauf einstand bezug achat revient compra acquisto inkoop inköp indkøb innkjøp kost osto "
    "zakupu nákupní beszerzési закупочная закупки alış aliş alis beli modal nhập vốn شراء خرید 进 進 进货 "
    "采购 仕入 매입",
    "wholesale": "wholesale großhandel händler gros mayorista ingrosso atacado tukku hurtowa оптовая grosir 批发 卸",
    "supplier": "lieferanten fournisseur proveedor fornitore fornecedor leveranciers поставщика",
    "cost": "cost kosten coût cout coste costo custo kostnad koszt себестоимость maliyet biaya تكلفة 成本",
    "rent": "miete loyer alquiler affitto aluguel huur hyra vuokra czynsz аренда 租金 家賃 賃料 월세",
    "gross": "gross brutto bruto ttc compris inkl incl including verollinen kdvli 含税 税込",
    "net": "net netto neto ht exkl excl excluding veroton 不含税 税抜 税別 本体",
    "vat": "mwst ust tva iva btw moms mva alv dph ндс kdv",
    "discount": "discount rabatt nachlass remise sconto korting alennus rabat скидка indirim diskon 折扣 割引 할인",
    "shipping": "shipping versand liefer porto livraison envío envio spedizione frete verzend frakt toimitus dostawy "
    "доставки kargo ongkir 运费 送料 配送 배송",
    "unit": "unit einzel stück unitaire unitario unitário unidad stuk eenheid styck stk enhet yksikkö kappale "
    "jednostkowa jednotková egység единицу шт birim satuan đơn",
    "total": "total gesamt summe totale totaal kokonais yhteensä razem suma celkem итого сумма toplam tổng 总 總 合计 "
    "合計 総 小计 小計 총 합계",
    "amount": "betrag montant importe importo bedrag belopp summa tutar 金额 金額 금액",
    "value": "valor",
    "per": "pro par por za за",
    "per measure": "grund kilo liter quadratmeter jämför vertailu",
    "kg": "кг",
    "litre": "litro литр",
    "percent": "percent prozent pourcentage porcentaje percentuale procent процент 率 율",
    "quantity": "quantity qty menge anzahl quantité qté cantidad quantità quantidade aantal antal määrä ilość "
    "количество adet jumlah 数量 數量 수량",
    "type": "typ tipo soort tyyppi rodzaj тип 类型 種別 유형",
    "band": "klasse gruppe spanne stufe kategorie gamme tranche rango fascia faixa luokka 区间 帯 가격대",
    "date": "datum fecha 日期",
    "goods": "artikel produkt produit producto prodotto produto tuote товара ürün produk 商品 상품",
    # These hold a word for a price by accident.
    "calories": "سعرات",
    "rating": "评价 評價 評価 性价比",
    "area": "area fläche flaeche surface superficie superfície área oppervlakte oppervlak areal yta ala powierzchnia "
    "plocha площадь alan luas metros مساحة 面积 面積 면적 평수 坪",
    "weight": "weight gewicht poids peso vikt vægt vekt paino waga hmotnost вес ağırlık berat وزن 重量 重さ 무게 중량",
    "size": "größe groesse taille tamaño tamanho storlek размер 尺寸 크기",
    "length": "length länge laenge longueur longitud lunghezza comprimento lengte längd pituus długość длина 长度 長さ",
    "volume": "volumen inhalt inhoud contenance tilavuus объем объём 容量 용량",
}
_MEANINGS = {spelling: meaning.split() for meaning, spelled in _SPELLINGS.items() for spelling in spelled.split()}
#: From Arabic on, scripts join their words to each other or to particles.
_FIRST_JOINED_LETTER = "\u0600"
_JOINED = re.compile(
    "|".join(sorted((word for word in _MEANINGS if word >= _FIRST_JOINED_LETTER), key=len, reverse=True))
)
#: These end a compound such as `Bruttopreis` whatever its first part is.
_HEADS = ("price", "preis", "prijs", "pris", "hinta", "kosten", "miete", "fläche", "oppervlakte", "areal", "gewicht")


def in_english(name: str) -> list[str]:
    """A name's words in order. Those that the glossary lacks stay as they are.

    >>> in_english("Verkaufspreis (brutto)"), in_english("販売価格"), in_english("prisoners")
    (['selling', 'price', 'gross'], ['selling', 'price'], ['prisoners'])
    """
    name = _JOINED.sub(lambda found: f" {' '.join(_MEANINGS[found[0]])} ", name.replace("İ", "I"))
    return [part for word in ordered_words(name) for part in _known(word) or _with_head(word)]


def _known(word: str) -> list[str] | None:
    """The meaning of a word of the glossary, or of a compound of such words, with or without a linking s."""
    if word in _MEANINGS:
        return _MEANINGS[word]
    for cut in range(min(len(word) - 2, 16), 1, -1):
        if (first := _MEANINGS.get(word[:cut]) or _MEANINGS.get(word[:cut].removesuffix("s"))) and (
            rest := _known(word[cut:])
        ):
            return first + rest
    return None


def _with_head(word: str) -> list[str]:
    head = next((head for head in _HEADS if word.endswith(head) and len(word) > len(head) + 2), None)
    if head is None:
        return [word]
    first = word.removesuffix(head)
    return [*(_known(first) or [first]), *_MEANINGS[head]]
