import appraiser
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor


def test_the_demo_leaves_a_model_a_report_and_a_sample_and_says_that_it_is_synthetic(cli, tmp_path):
    done = cli("demo", cwd=tmp_path)
    folder = tmp_path / "appraiser-demo"
    assert "synthetic" in done.stdout
    assert "Comparable listing" in done.stdout
    assert "appraiser audit appraiser-demo/synthetic-listings.csv" in done.stdout
    assert "synthetic demo data" in (folder / "report.html").read_text(encoding="utf-8")
    assert appraiser.load(folder).predict(folder / "synthetic-listings.csv")["unfamiliar"].mean() < 0.05


def test_the_demo_leaves_a_real_model_alone(cli, fitted, folder):
    assert "would replace" in cli("demo", "-o", folder, status=2).stderr


def test_a_catalogue_repeats_with_its_seed_and_keeps_gaining_brands():
    assert catalogue(200).equals(catalogue(200))
    assert not catalogue(200).equals(catalogue(200, seed=1))
    assert catalogue(20_000)["brand"].n_unique() > 2 * catalogue(2_000)["brand"].n_unique()


def test_the_competitor_has_its_own_columns_and_wording_and_some_packs():
    listings = catalogue(300)
    offers = competitor(listings, seed=1)
    assert offers.equals(competitor(listings, seed=1))
    assert not set(offers.columns) & set(listings.columns)
    assert not set(offers["Product name"]) & set(listings["title"])
    assert 0 < offers["Product name"].str.contains("pack of").mean() < 0.2
    assert sum(offers.null_count().row(0)) == 0
