"""Statistics for the tests of `report`."""

from predraw.api.report import compare_statistics
from predraw.report.statistics_file import StatisticsFile
from tests.support.tools import ROOT

FORMATS = ROOT / "tests" / "formats"
EXAMPLE = ([100, 200, 50, 80, 40, 30], [90, 185, 45, 81, 34, 30])
HOSTILE_NAMES = [
    "<script>document.title='taken'</script>",
    '"><img src=x onerror=document.title=1>',
    "</title></svg></code></table><h1>x",
    "a|b",
    "a\\|b\\",
    "`tick` **bold** _slant_ __init__ ~~gone~~ $x$",
    "[link](https://example.com) www.example.com ![x](y)",
    "&amp; &#60; @name #12 :smile: <!--",
    "雲.frag.spv",
]


def run(shaders, failed=None, target="apple-m1", driver="Mesa 26.1.6"):
    return StatisticsFile(target, driver, shaders, failed or {})


def pair(columns, target="apple-m1"):
    """Two runs of shaders s0, s1 and so on, from {statistic: (values before, values after)}."""

    def side(which):
        rows = zip(*(values[which] for values in columns.values()), strict=True)
        return run({f"s{index}": dict(zip(columns, row, strict=True)) for index, row in enumerate(rows)}, target=target)

    return side(0), side(1)


def text(columns, format="shader-db", target="apple-m1"):
    return compare_statistics(*pair(columns, target), format=format).text


def save(folder, before, after):
    paths = folder / "before.json", folder / "after.json"
    for path, file in zip(paths, (before, after), strict=True):
        path.write_text(file.to_json())
    return paths
