"""The roles that a user gives to columns, with `--map`, `--target` and `--group`."""

from collections.abc import Mapping, Sequence

from appraiser.curate import Choices, names
from appraiser.curate.profile import ColumnProfile
from appraiser.market.columns import ROLES, Roles, find_roles
from appraiser.market.files import ShopFile


def given_roles(
    own: ShopFile, others: Sequence[ShopFile], choices: Choices, renames: Mapping[str, str]
) -> tuple[list[Roles], list[str]]:
    """The roles that the user chose in each file, and the columns that they paired."""
    files = [own, *others]
    given: list[Roles] = [{} for _ in files]
    for role, name, option in (("price", choices.target, "--target"), ("product", choices.group, "--group")):
        if name:
            given[0][role] = (names.find(name, own.table.columns, option),)

    mapped: list[str] = []
    market_columns = list(dict.fromkeys(name for file in others for name in file.table.columns))
    for own_name, market_name in renames.items():
        market_name = names.find(market_name, market_columns, "--map")
        is_role = own_name in ROLES and not own.column(own_name)
        column = None if is_role else names.find(own_name, own.table.columns, "--map")
        having = next(file for file in others if market_name in file.table)
        role = _shared_role(own, column, having, market_name, given[0]) if column else own_name
        for file, roles in zip(files, given, strict=True):
            if found := column if file is own else file.column(market_name):
                roles[role] = (*roles.get(role, ()), found) if role == "options" else (found,)
                mapped.append(found)
    return given, mapped


def _shared_role(own: ShopFile, column: str, other: ShopFile, other_column: str, given: Roles) -> str:
    """The role of two columns that the user pairs: the foremost that either has, else what their cells suggest."""
    sides = (own, column), (other, other_column)
    if (column,) == given.get("price") or any(names.price_rank(name) for _, name in sides):
        return "price"
    held: set[str] = set()
    for file, name in sides:
        # A tie between prices is no fault here, since another pair may settle it.
        unpriced = file.sample.select(each for each in file.sample.columns if not names.price_rank(each))
        roles = find_roles(unpriced, {"price": ()} if unpriced.width < file.sample.width else {}, file.label)
        held |= {role for role, columns in roles.items() if name in columns}
    if held == {"id"} and not any("id" in names.words(name) for _, name in sides):
        return "part_number"  # SKUs that the user vouches for
    if held:
        return min(held, key=ROLES.index)
    profile = ColumnProfile(own.sample[column])
    if profile.is_money or profile.match_rate(r"^\d+[.,]\d\d?$") > 0.3:
        return "price"
    if profile.match_rate(r"^\S*\d\S*$") > 0.7:
        return "part_number" if profile.match_rate(r"^\S{4}") > 0.7 else "options"
    return "title" if profile.distinct > len(profile.present) / 2 and profile.length > 12 else "options"
