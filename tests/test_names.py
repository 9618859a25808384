import pytest

from lsm_duck import UserError
from lsm_duck.core.names import known_names, suggest


def test_case_matters_only_where_it_tells_names_apart():
    known = ["CABLE", "main", "Main"]
    assert known_names("model", ["cable", "Main", "CABLE"], known) == ["CABLE", "Main"]
    with pytest.raises(UserError, match=r"no model `MAIN`\. Did you mean `main` or `Main`\?"):
        known_names("model", "MAIN", known)


def test_the_nearest_name_is_offered_or_else_they_are_listed():
    known = ["AU-Lit", *(f"XX-{n}" for n in range(31))]
    assert suggest("aulit", known) == "Did you mean `AU-Lit`?"
    assert suggest("Tharandt", known[:2]) == "There are: AU-Lit, XX-0."
    assert suggest("Tharandt", known).endswith("XX-28 and 2 more.")
    assert suggest("Tharandt", []) == ""
