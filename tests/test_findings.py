from lsm_duck.core.findings import finding, gather


def warning(message, **where):
    return finding("warning", message, **where)


def test_a_cause_is_one_warning_that_names_its_sites_and_the_worst_comes_first():
    gathered = gather(
        [
            finding("info", "A note."),
            warning("2 fills.", model="m", site="A", variable="Qle", cause="fill", share=0.02),
            warning("9 fills.", model="m", site="B", variable="Qle", cause="fill", share=0.09),
            warning("1 fill.", model="m", site="A", variable="NEE", cause="fill", share=0.01),
            warning("1 fill.", model="n", site="C", variable="Qh", cause="fill", share=0.001),
            warning("A year is off.", site="C", cause="timing", share=0.5),
        ]
    )
    assert [(f["site"], f["message"]) for f in gathered if f["severity"] == "warning"] == [
        ("C", "A year is off."),
        ("B", "9 fills. The same holds for Qle, NEE at A; for n's Qh at C."),
    ]
    assert [f["message"] for f in gathered[2:]] == ["2 fills.", "1 fill.", "1 fill.", "A note."]


def test_warnings_that_differ_only_in_their_numbers_have_one_cause():
    gathered = gather([warning("Lacks 1,200.", model="a"), warning("Lacks 7.", model="b")])
    assert [f["severity"] for f in gathered] == ["warning", "info"]
    assert gathered[0]["message"] == "Lacks 1,200. The same holds for b."
