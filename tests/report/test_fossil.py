from tests.report.runs import EXAMPLE, text


def lines(columns):
    return text(columns, "fossil", "amd-rdna2").split("\nGeometric mean")[0].splitlines()


def test_worked_example():
    expected = [
        "Totals:",
        "Instrs: 500 -> 465 (-7.00%); split: -7.20%, +0.20%",
        "",
        "Totals from 5 (83.33% of 6) affected shaders:",
        "Instrs: 470 -> 435 (-7.45%); split: -7.66%, +0.21%",
    ]
    assert lines({"Instrs": EXAMPLE}) == expected
    assert lines({"Instructions": EXAMPLE}) == expected


def test_any_statistic_or_the_hash_makes_a_shader_affected():
    columns = {"Hash": ([1, 2, 3], [1, 7, 3]), "Instructions": ([10, 30, 60], [8, 30, 60])}
    assert lines(columns)[3:] == ["Totals from 2 (66.67% of 3) affected shaders:", "Instrs: 40 -> 38 (-5.00%)"]


def test_a_hash_of_the_spirv_does_not():
    columns = {name: ([1], [2]) for name in ("Driver pipeline hash", "Source hash", "SIMD16: Source hash")}
    assert lines(columns | {"Instructions": ([5], [5])})[2] == "Totals from 0 (0.00% of 1) affected shaders:"


def test_order_signs_and_unchanged_totals():
    columns = {
        "VALU": ([10, 10], [5, 10]),
        "VGPRs": ([8, 16], [16, 8]),
        "Scratch size": ([64, 0], [0, 0]),
        "Spilled VGPRs": ([0, 0], [0, 3]),
        "Code size": ([100000, 0], [100001, 0]),
        "Subgroups per SIMD": ([10, 10], [16, 8]),
    }
    assert lines(columns)[1:7] == [
        "MaxWaves: 20 -> 24 (+20.00%); split: +30.00%, -10.00%",
        "CodeSize: 100000 -> 100001 (+0.00%)",
        "SpillVGPRs: 0 -> 3 (+inf%)",
        "Scratch: 64 -> 0 (-inf%)",
        "VALU: 20 -> 15 (-25.00%)",
        "",
    ]


def test_no_change():
    assert lines({"Instrs": ([5], [5])}) == ["Totals:", "", "Totals from 0 (0.00% of 1) affected shaders:"]
