import io

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.model import Model

DEAR, CHEAP, BLANK = [10, 210, 410], [110, 310, 510], [5, 505]


@pytest.fixture(scope="module")
def slipped():
    slips = np.ones(800)
    slips[DEAR], slips[CHEAP], slips[BLANK] = 10, 0.1, np.nan
    return catalogue(800).with_columns(price=(pl.col("price") * slips).fill_nan(None))


@pytest.fixture(scope="module")
def audited(slipped):
    return appraiser.audit(slipped)


def test_moved_decimal_points_are_caught_and_little_else(slipped, audited):
    assert audited.columns == [*slipped.columns, "estimate", "low", "high", "unfamiliar", "caution", "verdict"]
    assert audited.select(slipped.columns).equals(slipped)
    assert set(audited["verdict"][DEAR]) == {"overpriced"}
    assert set(audited["verdict"][CHEAP]) == {"underpriced"}
    assert (audited["verdict"] == "ok").mean() > 0.97


def test_a_small_shop_with_variants_gets_few_flags_and_a_slip_among_siblings_is_caught(shop_with_variants):
    flagged = 0
    for seed in range(4):
        shop = shop_with_variants(25, seed)
        slip = shop["product_id"].is_duplicated().arg_true()[0]
        audited = appraiser.audit(
            shop.with_columns(shop["price"].clone().scatter(slip, shop["price"][slip] * 10)), group="product_id"
        )
        assert audited["verdict"][slip] == "overpriced"
        flagged += audited.filter(pl.col("verdict") != "ok")["product_id"].n_unique() - 1
    assert flagged <= 3


def test_rows_with_no_price_get_an_estimate(audited):
    assert (audited["verdict"] == "no price").arg_true().to_list() == BLANK
    assert audited["estimate"][BLANK].to_list() == pytest.approx(catalogue(800)["price"][BLANK].to_list(), rel=0.7)


def test_a_row_s_own_price_does_not_move_its_estimate():
    listings = catalogue(150)
    changed = listings.with_columns(listings["price"].clone().scatter(7, 99_999.0))
    assert appraiser.audit(changed)["estimate"][7] == pytest.approx(appraiser.audit(listings)["estimate"][7])


def test_among_many_products_a_slip_hardly_moves_its_own_estimate_or_its_variants(shop_with_variants):
    shop = shop_with_variants(300, 0)
    is_slipped = shop["product_id"] == shop.filter(shop["product_id"].is_duplicated())["product_id"][0]
    slipped = shop.with_columns(price=pl.when(is_slipped).then(100 * pl.col("price")).otherwise("price"))
    before, after = (appraiser.audit(each, group="product_id").filter(is_slipped) for each in (shop, slipped))
    assert after["estimate"].to_list() == pytest.approx(before["estimate"].to_list(), rel=0.3)
    assert set(after["verdict"]) == {"overpriced"}


def test_an_audit_s_errors_and_ranges_are_those_of_new_listings():
    listings, unseen = catalogue(2000), catalogue(2000, seed=1)
    audited, answers = appraiser.audit(listings), Model.train(prepare(listings)).predict(unseen)
    own, new = ((each["estimate"] / each["price"]).log().abs().mean() for each in (audited, answers))
    assert own == pytest.approx(new, rel=0.15)
    assert 0.75 < audited["price"].is_between(audited["low"], audited["high"]).mean() < 0.87
    assert not audited["caution"].str.contains("training row").any()


def test_rows_that_are_equal_by_chance_are_judged_by_each_other():
    random = np.random.default_rng(0)
    size, colour = random.integers(3, size=(2, 600))
    prices = (10 * 3.0 ** (size * colour % 4) * random.lognormal(0, 0.05, 600)).round(2)
    prices[17] *= 10
    table = pl.DataFrame({"size": np.take(["S", "M", "L"], size), "colour": np.take(["red", "tan", "blue"], colour)})
    verdicts = appraiser.audit(table.with_columns(price=prices))["verdict"]
    assert verdicts[17] == "overpriced" and (verdicts == "ok").mean() > 0.98


def test_the_command_lists_the_worst_first_as_plain_text(cli, slipped, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    rows = slipped.head(300)
    rows = rows.with_columns(
        rows["price"].scatter(50, 1e7), rows["title"].scatter(50, "[red]\x1b[2J " + rows["title"][50])
    )
    rows.write_csv(tmp_path / "shop.csv")
    printed = cli("audit", tmp_path / "shop.csv", "-o", tmp_path / "out.csv").stdout
    first = next(line.split() for line in printed.splitlines() if "priced" in line)
    assert first[:2] == ["52", "[red]�[2J"]
    assert "1 no price" in printed
    assert pl.read_csv(tmp_path / "out.csv")["verdict"][50] == "overpriced"


def test_a_pipe_gets_csv_and_rows_outside_where_get_no_verdict(cli, tmp_path):
    catalogue(120).write_csv(tmp_path / "shop.csv")
    table = pl.read_csv(io.StringIO(cli("audit", tmp_path / "shop.csv", "--where", "condition = 'new'").stdout))
    assert len(table) == 120
    assert table["verdict"].is_null().equals(table["condition"] != "new")


def test_a_wrong_label_is_doubted():
    listings = catalogue(500).select("title", "description", "category")
    row = (listings["category"] == "Kitchen").arg_max()
    listings = listings.with_columns(listings["category"].scatter(row, "Tools").scatter(row + 1, None))
    verdicts = appraiser.audit(listings, target="category")["verdict"]
    assert verdicts.filter(verdicts != "ok").to_list() == ["doubtful", "no label"]


def test_a_cluster_gives_the_same_audit():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as cluster:
        remote = appraiser.audit(catalogue(100), scheduler=cluster.scheduler_address)
    assert remote["estimate"].to_list() == pytest.approx(appraiser.audit(catalogue(100))["estimate"].to_list())


def test_too_few_rows_and_writing_over_the_input_are_refused(cli, tmp_path):
    catalogue(8).write_csv(path := tmp_path / "shop.csv")
    assert "An audit needs" in cli("audit", path, status=2).stderr
    assert "is an input" in cli("audit", path, "-o", path, status=2).stderr


def test_a_table_too_small_for_ranges_is_still_judged():
    listings = catalogue(18)
    audited = appraiser.audit(listings.with_columns(listings["price"].scatter(3, 1e12)))
    assert audited["low"].is_null().all()
    assert audited["verdict"].null_count() == 0
    assert audited["verdict"][3] == "overpriced"
