"""What the name of a column of dates says: that a price was seen then, or something about the product.

The column is known to hold dates, so a stem anywhere in its name is evidence enough, however the words are joined.
"""

import re
from enum import IntEnum

from appraiser.tables.columns import ordered_words


class Event(IntEnum):
    """What happened on a date. Of several dates, the one with the greatest is that of the price."""

    #: Such as its release.
    OF_PRODUCT = 0
    #: A record was made or changed, which may be a sale or a shop's product.
    RECORDED = 1
    UNKNOWN = 2
    #: The name says only that this is the row's date.
    DATED = 3
    LISTED = 4
    OBSERVED = 5
    SOLD = 6


#: The first event with a stem in the name counts. A stem that starts with _ starts a word, and so for its end.
_STEMS = {
    Event.OF_PRODUCT: "releas launch publi built build construct manufact mfg _made _model vintage regist _reg_ "
    "regdate first last_sold last_sale last_order lastsold lastsale previous _prev prior review expir valid _until "
    "_since sell_by use_by _start sale_price_end sale_end on_sale onsale birth _born renovat remod warrant "
    "best_before avail deliver _ship _due travel depart arriv check_in checkin check_out checkout inspect service "
    "harvest founded joined "
    "erschein veröffentl baujahr herstell zulassung ablauf gültig sortie parution fabrica circulation lanzamiento "
    "matricul uscita pubblic lançamento bouwjaar uitgave produkcji rejestrac выпуск регистрац üretim "
    "发布 上市 出版 生产 上牌 発売 製造 출시 제조",
    Event.SOLD: "sold sale _sell purch bought order transact _trans_ transdate _txn auction closing close settle "
    "invoice _paid payment trade _deal contract transfer _ended booking booked receipt "
    "kauf bestell auktion rechnung vente vendu achat commande mutation _venta vendid compra pedido subasta vendit "
    "vendut acquist ordine venda verkoop verkocht aankoop försälj såld salg solgt myynti kauppa sprzeda zakup transakc "
    "prodej vânzar vanzar eladás продаж покуп заказ сделк πώλησ satış satis sipariş jual _bán מכירה بيع فروش बिक्री ขาย "
    "销售 銷售 成交 交易 订单 訂單 购买 販売 売却 成約 取引 注文 落札 購入 판매 거래 주문 계약",
    Event.OBSERVED: "scrap crawl observ seen snapshot captur collect fetch retriev extract survey quote as_of asof "
    "price _obs_ recorded _report "
    "erfass abruf erhebung stichtag preis relevé prix precio prezzo rilevazion preço coleta prijs цен fiyat "
    "采集 抓取 爬取 价格 取得 調査 価格 수집 조사",
    Event.LISTED: "list posted posting post_date postdate advert _ad_date offer "
    "inser eingestellt anzeige angebot annonce anuncio anúncio annuncio geplaatst annons ilmoit ogłosz inzer "
    "объявлен размещ ilan _đăng 挂牌 上架 掲載 出品 게시",
    Event.RECORDED: "creat updat modif added edited changed import erstellt geändert aktualis créat mise_à_jour "
    "actualiz aggiorn atualiz создан обновл 创建 更新 作成 등록 수정",
}
_PATTERNS = {event: re.compile("|".join(stems.split())) for event, stems in _STEMS.items()}
_DATE = (
    "date|day|time|timestamp|datetime|week|month|period|dt|ts|ds|yearmonth|yearweek|datum|tag|woche|kw|monat|zeit|"
    "zeitpunkt|zeitstempel|jour|semaine|mois|fecha|día|semana|mes|data|giorno|settimana|mese|mês|dag|maand|dato|vecka|"
    "uke|uge|päivämäärä|päivä|pvm|viikko|tydzień|dátum|дата|неделя|месяц|ημερομηνία|tarih|tarihi|tanggal|ngày|תאריך|"
    "تاريخ|التاريخ|تاریخ|तारीख|दिनांक|วันที่|日期|时间|時間|日付|日時|年月|年月日|날짜|일자|일시"
)
_YEAR = "year|yr|jahr|année|annee|año|anno|ano|jaar|år|vuosi|rok|год|yıl|tahun|năm|年|년|년도"
_QUALIFIER = "of|utc|gmt|local|iso|unix|epoch|ms|key|ending|starting|beginning|commencing|year|calendar"
_PERIOD = "(?:week|month|period)_(?:start|end)"
_is_bare = re.compile(f"_(?:(?:{_QUALIFIER})_)*(?:(?:{_PERIOD}|{_DATE})_)+(?:(?:{_QUALIFIER})_)*").fullmatch
_has_date_word = re.compile(f"_(?:{_DATE}|{_YEAR}|at|on|am)_|date|datum|time|year|jahr|jaar|_yr|[日年일]").search
_is_participle = re.compile("_(?:sold|[a-z]+ed)_").fullmatch


def event_of(name: str) -> Event:
    """What a column's name says that its dates are of.

    >>> [event_of(name).name for name in ("PurchDate", "dateposted", "Week", "Erstzulassung")]
    ['SOLD', 'LISTED', 'DATED', 'OF_PRODUCT']
    """
    spelled = _spelled(name)
    if _is_bare(spelled):
        return Event.DATED
    return next((event for event, pattern in _PATTERNS.items() if pattern.search(spelled)), Event.UNKNOWN)


def vouches_for_numbers(name: str) -> bool:
    """Whether bare numbers under this name are the dates of prices, as in `YrSold`, and not in `year` or `order_no`."""
    spelled = _spelled(name)
    return event_of(name) >= Event.DATED and bool(_has_date_word(spelled) or _is_participle(spelled))


def _spelled(name: str) -> str:
    # Splitting at what is no letter would take the vowel signs out of Thai and Hindi.
    words = [name.strip()] if re.search("[\u0900-\u0e7f]", name) else ordered_words(name.replace("İ", "I"))
    return f"_{'_'.join(words)}_"
