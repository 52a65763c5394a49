import polars as pl


def roles_of(features: pl.DataFrame) -> dict[str, str]:
    def role(column: pl.Series) -> str:
        if column.dtype != pl.String:
            return "number"
        return "text" if column.n_unique() > 0.3 * len(column) else "category"

    return {column.name: role(column) for column in features}
