import pandas as pd
import pytest
from table_helpers import DATA, list_rows, load_cases

from semdeap import InputError

SALES_CSV = "shop,units,y\nA,12,130.5\nB,31,250.25\nC,17,99\nD,40,410.5\n"


@pytest.mark.parametrize("name", ["quality.csv", "knee.csv", "masses.csv"])
def test_rows_that_resemble_summaries_are_data(name, capsys):
    assert list_rows(load_cases(DATA / name)) == pd.read_csv(DATA / name).to_numpy().tolist()
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("name", ["quality.csv", "knee.csv"])
def test_total_is_found_below_categories_that_resemble_labels(write_file, name):
    frame = pd.read_csv(DATA / name)
    total = ",".join(["Total", *(f"{value:.1f}" for value in frame.iloc[:, 1:].sum())])
    path = write_file((DATA / name).read_text() + total, "t.csv")
    assert list_rows(load_cases(path)) == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "name,mass,y\nA,1,9.81\nB,2,19.62\nC,3,29.43\nD,4,39.24\nE,10,98.1\n",
        "a,y\n1,7\n2,3\n3,8\n4,2\n10,20\n",
        "company,x,y\nShell,31,386\nBP,22,248\nEni,14,132\nTotal,26,263\n",
        "level,x,y\nmin,1,2\nmax,3,6\nmean,2,4\nmin,2,3\nmax,6,9\nmean,4,6\n",
        "level,x,y\n" + "poor,1,10\naverage,2,20\ngood,3,30\n" * 5,
        "a,b,x,y\nAll,u,2,2\nv,u,2,3\nw,v,3,3\nv,w,2,3\nAll,average,1,1\nw,w,1,0\n",
        "name,x,y\nAnn,3,5\nBob,1,2\nMax,3,5\nEve,2,4\n",
    ],
)
def test_row_that_matches_a_statistic_by_coincidence_is_kept(write_file, text):
    assert len(load_cases(write_file(text, "t.csv")).targets) == text.count("\n") - 1


@pytest.mark.parametrize(
    "summary",
    [
        "Total,100,890.25",
        "Total,100,222.6",
        "TOTAL:,100,890",
        "Average,25,222.56",
        "Mean,25,223",
        "Min,12,99\nMax,40,410.5",
        "World,100,890.25",
        "合計,100,890.25",
    ],
)
def test_confirmed_summary_is_dropped_with_notice(write_file, capsys, summary):
    assert load_cases(write_file(SALES_CSV + summary, "t.csv")).targets.index.tolist() == [2, 3, 4, 5]
    assert "summary of other rows; --keep-rows" in capsys.readouterr().err


@pytest.mark.parametrize("total_first", [False, True])
def test_recurring_subtotals_are_dropped(write_file, total_first):
    lines = ["sex,year,y"]
    for year, men, women in ((2020, 412, 398), (2021, 431, 405), (2022, 377, 420)):
        group = [f"men,{year},{men}", f"women,{year},{women}"]
        group.insert(0 if total_first else 2, f"Total,{year},{men + women}")
        lines += group
    assert load_cases(write_file("\n".join(lines), "t.csv")).targets["y"].tolist() == [412, 398, 431, 405, 377, 420]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SALES_CSV + "Total,104,921.5\n", 6),
        (SALES_CSV + "Max,40,410.5\n", 6),
        ("g,y\na,120\nb,340\nSubtotal,460\nc,150\nd,270\nSubtotal,999\ne,310\nf,220\nSubtotal,530\n", 7),
    ],
)
def test_ambiguous_summary_is_rejected_and_keep_rows_keeps_it(write_file, text, line):
    path = write_file(text, "t.csv")
    with pytest.raises(InputError, match=f"line {line}, column .* is ambiguous.*--keep-rows"):
        load_cases(path)
    assert len(load_cases(path, keep_rows=True, categorical=("g",)).targets) == text.count("\n") - 1
