import appraiser
from appraiser.jobs.catalogue import catalogue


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
