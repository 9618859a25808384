import pytest

from lsm_duck import UserError
from lsm_duck.core.names import known_names


def test_case_matters_only_where_it_tells_names_apart():
    known = ["CABLE", "main", "Main"]
    assert known_names("model", ["cable", "Main", "CABLE"], known) == ["CABLE", "Main"]
    with pytest.raises(UserError, match=r"no model `MAIN`\. There are: CABLE, main, Main"):
        known_names("model", "MAIN", known)


def test_of_many_names_the_nearest_are_listed():
    with pytest.raises(UserError, match="The nearest are: AU-Lit, "):
        known_names("site", "aulit", ["AU-Lit", *(f"XX-{n}" for n in range(30))])
