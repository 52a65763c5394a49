import gzip

import pytest

from appraiser import AppraiserError, read

GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'


def feed(tmp_path, xml, encoding="utf-8"):
    (tmp_path / "feed.xml").write_text(xml, encoding=encoding)
    return read(tmp_path / "feed.xml")


def test_an_rss_feed_has_a_row_for_each_item(tmp_path):
    table = feed(
        tmp_path,
        f"""<?xml version="1.0"?><rss {GOOGLE}><channel><title>Shop</title><image><url>logo</url></image>
        <item><g:id>007</g:id><title>Oak &amp; tin</title><g:title>Oak &amp; tin</g:title><g:price>9.50 USD</g:price>
          <g:shipping><g:country>US</g:country><g:price>4 USD</g:price></g:shipping>
          <g:shipping><g:country>CA</g:country><g:price>6 USD</g:price></g:shipping></item>
        <item><g:id>8</g:id><title><![CDATA[<Lamp>]]></title><g:price/><g:brand>Ash</g:brand></item>
        </channel></rss>""",
    )
    assert table.columns == ["id", "title", "price", "shipping_country", "shipping_price", "brand"]
    assert table.rows() == [
        ("007", "Oak & tin", "9.50 USD", '["US","CA"]', '["4 USD","6 USD"]', None),
        ("8", "<Lamp>", None, None, None, "Ash"),
    ]


def test_an_atom_feed_of_one_entry_in_an_archive(tmp_path):
    xml = f"""<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}><link href="a"/><link href="b"/><entry>
        <title>Lamp</title><link href="page"/><summary>Of <b>brass</b> and glass</summary></entry></feed>"""
    (tmp_path / "feed.xml.gz").write_bytes(gzip.compress(xml.encode()))
    assert read(tmp_path).to_dicts() == [{"title": "Lamp", "link_href": "page", "summary": "Of brass and glass"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1251"])
@pytest.mark.parametrize("record", ["offer", "Ware"])
def test_any_repeated_records_are_rows(tmp_path, encoding, record):
    offers = "".join(
        f'<{record} id="{n}"><price currency="RUB">{n}0</price><param name="Цвет">белый</param></{record}>'
        for n in (1, 2)
    )
    xml = f"""<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE shop SYSTEM "shop.dtd">
        <shop><groups><group id="1">a</group><group id="2">b</group></groups><offers>{offers}</offers></shop>"""
    assert feed(tmp_path, xml, encoding).to_dicts() == [
        {"id": str(n), "price_currency": "RUB", "price": f"{n}0", "Цвет": "белый"} for n in (1, 2)
    ]


def test_products_in_repeated_categories_are_the_rows(tmp_path):
    category = "<category><name>c</name>" + "<product><name>p</name><price>2</price></product>" * 3 + "</category>"
    assert feed(tmp_path, f"<shop>{category * 2}</shop>").rows() == [("p", "2")] * 6


def test_a_feed_of_several_chunks_loses_no_item(tmp_path):
    items = "".join(f"<item><id>{n}</id><title>{'é' * 500}</title></item>" for n in range(5000))
    assert feed(tmp_path, f"<rss><channel>{items}</channel></rss>")["id"].to_list() == list(map(str, range(5000)))


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY x "y">]><a><item><b>&x;</b></item></a>', "entities are not expanded"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><a><item><b>&x;</b></item></a>', "entities are not expanded"),
        ("<a>" * 70 + "</a>" * 70, "nested deeper"),
        ("<rss><channel><item><title>a</title></item>\n<item>", "line 2: not valid XML"),
        ("<rss><channel><title>Shop</title></channel></rss>", "without repeated records"),
        ('<?xml version="1.0"?><html><p a="1"/><p a="2"/></html>', "web page"),
        ("<rss><channel><item>" + "".join(f"<c{n}/>" for n in range(10_001)) + "</item></channel></rss>", "10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_no_feed_is_refused(tmp_path, xml, message):
    with pytest.raises(AppraiserError, match=message):
        feed(tmp_path, xml)
