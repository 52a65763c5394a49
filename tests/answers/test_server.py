import io
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import appraiser

httpx = pytest.importorskip("httpx")

JSON = {"Content-Type": "application/json"}
LAMP = {"title": "Premium Desk Lamp"}


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=30) as client:
        yield client


def test_one_listing_a_batch_and_a_crowd_get_the_command_s_answers(client, cli, folder, listings, tmp_path):
    rows = listings.head(64)
    rows.write_parquet(tmp_path / "rows.parquet")
    printed = pl.read_csv(io.StringIO(cli("predict", folder, tmp_path / "rows.parquet").stdout))
    expected = printed.select(printed.columns[-5:]).to_dicts()
    assert client.post("/predict", json=rows.to_dicts()).json() == expected
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(lambda row: client.post("/predict", json=row).json(), rows.to_dicts())) == expected
    assert client.post("/predict", json=[]).json() == []


def test_options_explain_widen_and_round(client, fitted):
    plain = client.post("/predict", json={"text": LAMP["title"]}).json()
    answer = client.post("/predict?explain=true&level=0.95&round=0.99", json=LAMP).json()
    (explanation,) = fitted.explain(LAMP)
    assert answer["low"] < plain["low"] < plain["high"] < answer["high"]
    assert answer["estimate"] % 1 == pytest.approx(0.99)
    assert [each["title"] for each in answer["comparables"]] == [each.title for each in explanation.comparables]
    assert [each["text"] for each in answer["reasons"]] == [each.text for each in explanation.reasons]


def test_a_number_may_be_text_and_a_listing_may_be_empty(client):
    number, text, empty = client.post("/predict", json=[{"weight_kg": 1200}, {"weight_kg": "1,200.0"}, {}]).json()
    assert number == text
    assert empty["unfamiliar"]


def test_the_schema_is_made_from_the_model_s_columns(client, listings):
    assert client.get("/health").json() == {"status": "ok"}
    fields = client.get("/openapi.json").json()["components"]["schemas"]["Listing"]["properties"]
    assert list(fields) == listings.columns
    assert {"type": "number"} in fields["weight_kg"]["anyOf"]


@pytest.mark.parametrize(
    ("path", "body", "name"),
    [
        ("/predict", '{"weight_kg": "heavy"}', "weight_kg"),
        ("/predict", '{"weight_kg": NaN}', "weight_kg"),
        ("/predict", '{"weight_kg": "1,200"}', "weight_kg"),
        ("/predict", '[{}, {"title": {"a": 1}}]', "title"),
        ("/predict", '{"titel": "Lamp"}', "titel"),
        ("/predict", '{"title": "\\ud800"}', "title"),
        ("/predict", '{"title": ', "body"),
        ("/predict", "[" + "{}," * 1000 + "{}]", "listings"),
        ("/predict?level=1", "{}", "level"),
    ],
    ids=["words", "nan", "either mark", "object", "unknown", "surrogate", "broken", "too many", "level"],
)
def test_a_bad_field_gets_422_with_its_name(client, path, body, name):
    response = client.post(path, content=body, headers=JSON)
    assert response.status_code == 422
    assert name in response.json()["detail"][0]["loc"]


def test_each_bad_number_in_an_array_is_named_by_its_place(client):
    weights = [2, "3 kg", "heavy", None, "1,200", "n/a"]
    problems = client.post("/predict", json=[{"weight_kg": weight} for weight in weights]).json()["detail"]
    assert [problem["loc"] for problem in problems] == [["body", "listings", row, "weight_kg"] for row in (2, 4)]


def test_a_large_body_gets_413_even_if_it_hides_its_length(client):
    assert client.post("/predict", json={"title": "x" * 4_000_000}).status_code == 413
    assert client.post("/predict", content=iter([b" " * 100_000] * 41), headers=JSON).status_code == 413
    assert client.post("/predict/file", files={"file": ("a.csv", b"title\n" + b"x\n" * 200_001)}).status_code == 413


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".jsonl"])
def test_an_upload_keeps_its_format_and_its_name_reaches_no_header(client, listings, suffix, tmp_path):
    from appraiser.tables import write

    write(listings.head(5), path := tmp_path / f"rows{suffix}")
    response = client.post("/predict/file", files={"file": (f'../a";b{suffix}', path.read_bytes())})
    assert response.headers["Content-Disposition"] == f'attachment; filename="appraised{suffix}"'
    path.write_bytes(response.content)
    assert appraiser.read(path).columns == [*listings.columns, "estimate", "low", "high", "unfamiliar", "caution"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.exe", b"title\nLamp\n", "must end in"),
        ("a.csv", b"x,y\n1,2\n", "none of the columns"),
        ("a.parquet", b"PAR1 cut short", "The file is damaged"),
    ],
)
def test_a_bad_upload_is_refused_in_words(client, name, content, message):
    response = client.post("/predict/file", files={"file": (name, content)})
    assert response.status_code == 422
    assert message in response.json()["detail"]


def test_other_hosts_and_other_sites_are_refused(client):
    assert client.get("/health", headers={"Host": "localhost:1"}).status_code == 200
    assert client.post("/predict", json=LAMP, headers={"Host": "shop.example"}).status_code == 400
    assert client.post("/predict", json=LAMP, headers={"Origin": "https://shop.example"}).status_code == 403


def test_a_token_guards_everything_that_describes_the_model(locked_address):
    with httpx.Client(base_url=locked_address, trust_env=False) as client:
        assert client.get("/health").status_code == 200
        for path in ("/openapi.json", "/page/forms", "/predict", "/predict/file", "/page/answer"):
            assert client.get(path).status_code == 401
        assert client.post("/predict", json=LAMP, headers={"Authorization": "Bearer open"}).status_code == 401
        answer = client.post("/predict", json=LAMP, headers={"Authorization": "Bearer open-sesame"}).json()
    assert list(answer) == ["estimate", "probability", "unfamiliar", "caution", "missing"]


def test_a_public_address_without_a_token_and_a_busy_port_are_refused(cli, folder, address, tmp_path):
    # With no model in the folder, nothing could listen even if the refusal were broken.
    assert "APPRAISER_TOKEN" in cli("serve", tmp_path, "--host", "0.0.0.0", status=2).stderr
    assert "in use" in cli("serve", folder, "--port", address.rpartition(":")[2], status=2).stderr


def test_a_unit_is_read_and_an_unreadable_cell_is_named(client):
    answers = client.post("/predict", json=[{"weight_kg": "500 g"}, {"weight_kg": 0.5}]).json()
    assert answers[0] == answers[1]
    response = client.post("/predict/file", files={"file": ("a.csv", b"title,weight_kg\nLamp,2 stone\n")})
    assert "'2 stone'" in response.headers["Doubtful-Cells"]


def test_text_fills_the_fields_that_are_not_given_and_the_answer_says_what_is_missing(client):
    answer = client.post("/predict", json={"text": "used Desk Lamp, 500 g", "condition": "new"}).json()
    assert answer["understood"] == {"weight_kg": 0.5}
    assert "description" in answer["missing"] and not {"weight_kg", "condition"} & set(answer["missing"])


def test_quantiles_the_mean_and_another_currency(client):
    answer = client.post("/predict?quantiles=0.25,0.75&expected=true", json=LAMP | {"price": "12 €"}).json()
    assert answer["low"] < answer["q25"] < answer["estimate"] < answer["expected"] < answer["high"]
    assert "another currency" in answer["caution"]
    assert client.post("/predict?quantiles=half", json=LAMP).status_code == 422


def test_an_upload_s_columns_can_be_mapped_and_set(client):
    files = {"file": ("a.csv", b"Article,weight_kg\nDesk Lamp,2\n")}
    assert "'Article'" in client.post("/predict/file", files=files).json()["detail"]
    response = client.post("/predict/file", params={"map": "Article=title", "set": "condition=used"}, files=files)
    (row,) = pl.read_csv(response.content).to_dicts()
    same = client.post("/predict", json={"title": "Desk Lamp", "weight_kg": 2, "condition": "used"}).json()
    assert (row["Article"], row["condition"], row["estimate"]) == ("Desk Lamp", "used", same["estimate"])


def test_a_row_that_sells_nothing_is_refused_with_its_place(serve, listings, tmp_path):
    columns = {"Handle": "title", "Title": "title", "Option1 Value": "condition", "Image Src": "category"}
    export = listings.head(60).select(**columns, Price="price").rename({"Price": "Variant Price"})
    appraiser.fit(export, keep=["Handle", "Image Src"], ladder="none", output=tmp_path)
    rows = [{"Handle": "lamp", "Title": "Desk Lamp"}, {"Handle": "lamp", "Image Src": "side.png"}]
    with serve(tmp_path) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert client.post("/predict", json=rows[0]).json()["estimate"] > 0
        (problem,) = client.post("/predict", json=rows).json()["detail"]
    assert problem["loc"] == ["body", "listings", 1]
    assert "sells nothing" in problem["msg"]


def test_the_form_serves_other_models_under_a_prefix(fitted, fitted_labels):
    from fastapi import FastAPI
    from fastapi.testclient import TestClient

    from appraiser.server.predictor import predictor_routes

    def model_of(project: str):
        return {"prices": fitted.model, "labels": fitted_labels.model}[project]

    app = FastAPI()
    app.include_router(predictor_routes(model_of), prefix="/projects/{project}")
    client = TestClient(app)
    assert "Predict category" in client.get("/projects/labels/page/forms").text
    assert "Eight times in ten" in client.post("/projects/prices/page/answer", json={"title": "Desk Lamp"}).text
    refusal = client.post("/projects/labels/page/answer", json={"description": "Not a column of this model"})
    assert (refusal.status_code, refusal.json()["detail"][0]["loc"]) == (422, ["description"])
