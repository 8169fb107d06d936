from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES

from cistore import InputError
from cistore.files import Source
from cistore.formats.table import read_file

VARIABLES = """network n { }
variable a { type discrete [ 2 ] { yes, no }; }
variable b { type discrete [ 2 ] { <5, >=7.5 }; }
probability ( a ) { table 0.2, 0.8; }
"""


def probabilities(store, name):
    rows = store.sql(f"FROM cpt_rows WHERE structure = '{name}'")
    return {
        (r["variable"], r["state"], frozenset(r["parents"].items())): r["probability"] for r in rows
    }


@pytest.mark.parametrize(
    "body",
    [
        "(yes) 0.1, 0.9; (no) 0.5, 0.5;",
        "(no) 0.5 0.5; /* any order */ (yes) 1e-1 9e-1;",
        "default 0.5 0.5; (yes) 0.1, 0.9;",
        "table 0.1 0.5 0.9 0.5;",
    ],
)
def test_bif_rows_are_read_by_label(write, body):
    network = read_file(Source(write("n.bif", VARIABLES + f"probability ( b | a ) {{ {body} }}")))
    assert network.cpts["b"].table.tolist() == [[0.1, 0.9], [0.5, 0.5]]
    assert network.states["b"] == ("<5", ">=7.5")


@pytest.mark.parametrize(
    ("table", "line", "message"),
    [
        ("( b | a ) {\n(yes) 0.5, 0.4;\n(no) 0.5, 0.5; }", 6, r"p\(b \| a=yes\) sums to 0.9"),
        ("( b | a ) {\n(yes) 0.5, 0.5;\n(no) 1.2, -0.2; }", 7, "not between 0 and 1"),
        ("( b | a ) {\n(yes) nan, 0.5;\n(no) 0.5, 0.5; }", 6, "not between 0 and 1"),
        ("( b | a ) {\n(yes) 0.5, 0.5; }", 5, r"p\(b \| a=no\) is missing"),
        ("( b | a ) {\n(yes) 0.5, 0.5;\n(yes) 0.5, 0.5; }", 7, "on line 6 already"),
        ("( b | a ) {\n(yse) 0.5, 0.5; }", 6, 'Did you mean "yes"'),
        ("( b | a ) {\n(yes) 0.5, 0.25, 0.25; }", 6, "needs 2 probabilities"),
        ("( b | c ) { }", 5, "not a declared variable"),
        ("( b | a ) {\n(yes) 0.5, 0.5", 6, "end of the file"),
    ],
)
def test_a_bad_bif_table_names_its_line(store, write, table, line, message):
    with pytest.raises(InputError, match=rf"n\.bif, line {line}: .*{message}"):
        store.load(write("n.bif", f"{VARIABLES}probability {table}"))


def test_a_cycle_in_a_network_is_refused(store, write):
    text = (
        VARIABLES.replace("( a ) { table", "( a | b ) { default")
        + "probability (b | a) { default 1 0; }"
    )
    with pytest.raises(InputError, match="line 5: the arc a -> b closes a cycle"):
        store.load(write("n.bif", text))


def test_rounded_probabilities_are_accepted(store, write):
    text = "variable d { type discrete [6] {1,2,3,4,5,6}; } probability (d) { table %s; }"
    assert store.load(write("d.bif", text % ("0.1666667 " * 6))).summary.cpts == 1


@pytest.mark.parametrize(
    ("file", "namesake"), [("net/asia.bnlearn.net", "asia"), ("xdsl/hepar2.genie.xdsl", "hepar2")]
)
def test_published_files_equal_their_namesakes(store, shared, file, namesake):
    store.load(shared / "formats" / file, "other")
    store.load(shared / f"networks/{namesake}.bif.gz")
    assert probabilities(store, "other") == pytest.approx(probabilities(store, namesake), abs=2e-6)


@pytest.mark.parametrize(
    "file", ["bif/asia.agrum-default.bif", "bif/asia.javabayes.bif", "net/asia.hugin-amidst.net"]
)
def test_asia_has_the_same_numbers_under_other_names(shared, file):
    def rows(path):
        cpts = read_file(Source(path)).cpts.values()
        return sorted(sorted(np.sort(cpt.rows.round(6)).tolist()) for cpt in cpts)

    assert rows(shared / "formats" / file) == rows(shared / "networks/asia.bif.gz")


def test_flat_tables_of_bif_and_xmlbif_are_in_opposite_orders(shared):
    bif = read_file(Source(shared / "formats/bif/dog-problem.javabayes.bif"))
    xml = read_file(Source(shared / "formats/xmlbif/dog.problog.xml"))
    for name, cpt in xml.cpts.items():
        assert cpt.table.tolist() == bif.cpts[name.replace("-", "_")].table.tolist()


def test_agrums_alarm_differs_in_nine_tables(store, shared):
    store.load(shared / "formats/xmlbif/alarm.agrum.bifxml", "other")
    store.load(shared / "networks/alarm.bif.gz")
    ours, theirs = probabilities(store, "alarm"), probabilities(store, "other")
    assert len({key[0] for key in ours if abs(ours[key] - theirs.get(key, -1)) > 2e-6}) == 9


def test_hugin_comments_and_genie_tables(shared):
    golf = read_file(Source(shared / "formats/net/golf.hugin-grain.net"))
    assert golf.cpts["C_length"].table.tolist() == [[0.25, 0.5, 0.25, 0], [0, 0.25, 0.5, 0.25]]
    genie = read_file(Source(shared / "formats/xdsl/sample_bn.smile.xdsl"))
    assert genie.cpts["Forecast"].table.tolist() == [[0.4, 0.4, 0.2], [0.1, 0.3, 0.6]]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("bif/carpo.dxpress.bif", "noisy-MAX"),
        ("xmlbif/dog-problem.javabayes.xml", r"line \d+: .*well-formed"),
    ],
)
def test_published_files_that_are_refused(store, shared, file, message):
    with pytest.raises(InputError, match=message):
        store.load(shared / "formats" / file)


@pytest.mark.parametrize(
    ("file", "text", "kind"),
    [
        ("n.net", "net { }\ncontinuous node x { }", "continuous"),
        ("n.net", "net { }\ndecision x { }", "decision"),
        ("n.xdsl", '<smile><nodes><noisyadder id="x"/></nodes></smile>', "noisy-adder"),
        ("n.xdsl", '<smile><nodes><utility id="x"/></nodes></smile>', "utility"),
        (
            "n.xml",
            '<BIF><NETWORK><VARIABLE TYPE="decision"><NAME>x</NAME></VARIABLE></NETWORK></BIF>',
            "decision",
        ),
        ("n.bif", "variable x { type continuous; }", "continuous"),
    ],
)
def test_other_kinds_of_node_are_refused_by_name(store, write, file, text, kind):
    with pytest.raises(InputError, match=f"x is a {kind} node"):
        store.load(write(file, text))


def test_a_deterministic_genie_node(write):
    text = """<smile><nodes>
      <cpt id="a"><state id="t"/><state id="f"/><probabilities>0.3 0.7</probabilities></cpt>
      <deterministic id="b"><state id="t"/><state id="f"/><parents>a</parents>
        <resultingstates>f t</resultingstates></deterministic></nodes></smile>"""
    assert read_file(Source(write("n.xdsl", text))).cpts["b"].table.tolist() == [[0, 1], [1, 0]]


LONG = "A,D,p\n0,y,0.3\n0,n,0.7\n1,y,0.6\n1,n,0.4\n"


@pytest.mark.parametrize(
    "text",
    [
        LONG.replace(",p", ",p(D|A)"),
        LONG.replace(",", "\t").replace("\n", "\r"),
        "\ufeff" + LONG.replace(",", ";").replace(".", ",").replace("\n", ";;\r\n;;;\r\n"),
        "My table,,\n\n" + LONG.replace(",", " , "),
        "D,A,P(D|A)\ny,0,30%\ny,1,60%\nn,1,40%\nn,0,70%\n",
        "A,D=y,D=n\n1,0.6,0.4\n0,0.3,0.7\n",
        'A,p(D=y|A),"p(D=n|A)"\n0,.3,.7\n1,.6,.4\n',
        "A,y,n\n0,.3,.7\n1,.6,.4\n",
    ],
)
def test_cpts_as_people_save_them(store, write, text):
    store.load(write("clean.csv", LONG))
    assert store.load(write("D.csv", text)).summary.kind == "cpt"
    assert probabilities(store, "D") == probabilities(store, "clean")


def test_cpts_side_by_side_as_in_the_paper(store, write):
    left = (EXAMPLES / "figure1.csv").read_text().splitlines()[1:9]
    right = ["0,0,0.9", "0,1,0.1", "1,0,0.2", "1,1,0.8"] + [",,"] * 4
    lines = ["A,B,D,p(D|A,B),,A,C,p(C|A)", *(f"{x},,{y}" for x, y in zip(left, right, strict=True))]
    store.load(write("both.csv", "\n".join(lines)))
    assert [(t.variable, t.rows) for t in store.csi("both").tables] == [("D", 4), ("C", 2)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,n,0.4\n", "", r"line 4: p\(D=n \| A=1\) is missing"),
        ("1,n,0.4", "1,y,0.4", "line 5: .* given twice"),
        ("0.4", "0.3", "line 4: .* sums to 0.9"),
        ("0.4", "half", 'line 5: "half" is not a probability'),
        (",p", ",p(Wet)", "line 1: .*Wet, which has no column"),
        ("0.3", "#DIV/0!", "line 2: .* is not a probability.*kind="),
        (LONG, "p,A,D\n0.3,0,y\n0.7,0,n\n", "line 1: .*probability last"),
        ("0.4", "", "line 5: .* empty cell"),
    ],
)
def test_a_bad_cpt_csv_names_its_line(store, write, old, new, message):
    with pytest.raises(InputError, match=message):
        store.load(write("t.csv", LONG.replace(old, new)))


@pytest.mark.parametrize("suffix", ["bif", "bif.gz", "xml", "csv", "tsv"])
def test_a_published_network_survives_a_round_trip(store, shared, suffix):
    store.load(shared / "networks/child.bif.gz")
    store.export("child", f"again.{suffix}")
    store.load(f"again.{suffix}")
    assert probabilities(store, "again") == probabilities(store, "child")
    assert dict(store.show("again").states) == dict(store.show("child").states)


def test_a_format_refuses_what_it_cannot_hold_and_leaves_no_file(store, write):
    store.load(write("t.csv", "a\x01b,p\nx,0.5\ny,0.5\n"))
    with pytest.raises(InputError, match="control character"):
        store.export("t", "t.xml")
    store.load(EXAMPLES / "figure1.csv")
    with pytest.raises(InputError, match="A has none"):
        store.export("figure1", "t.xml")
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize(("program", "rows"), [("GeNIe 4", "123456"), ("aGrUM 3.3.1", "135246")])
def test_the_order_of_an_xdsl_table_is_that_of_its_writer(write, program, rows):
    text = f"""<smile><nodes>
      <cpt id="a"><state id="0"/><state id="1"/><probabilities>1 0</probabilities></cpt>
      <cpt id="b"><state id="0"/><state id="1"/><state id="2"/>
        <probabilities>1 0 0</probabilities></cpt>
      <cpt id="c"><state id="0"/><state id="1"/><parents>a b</parents>
        <probabilities>.1 .9 .2 .8 .3 .7 .4 .6 .5 .5 .6 .4</probabilities></cpt>
      </nodes><extensions><genie app="{program}"/></extensions></smile>"""
    cpt = read_file(Source(write("n.xdsl", text))).cpts["c"]
    assert cpt.rows[:, 0].tolist() == [int(digit) / 10 for digit in rows]


def test_agrums_xdsl_equals_its_bif(store, shared):
    store.load(shared / "faults/agrum.bif", "bif")
    store.load(shared / "faults/agrum.xdsl", "xdsl")
    assert probabilities(store, "xdsl") == pytest.approx(probabilities(store, "bif"), abs=1e-6)


def hugin(node):
    return f"node N {{ {node} }} potential (N) {{ data = (0.2 0.8); }}"


@pytest.mark.parametrize(
    ("file", "text", "states"),
    [
        ("n.net", hugin('states = ("" ""); subtype = number; state_values = (0 5);'), ("0", "5")),
        ("n.net", hugin('states = ("" ""); subtype = boolean;'), ("false", "true")),
        (
            "n.net",
            hugin('states = ("" ""); subtype = interval; state_values = (0 1 inf);'),
            ("[0, 1)", "[1, inf)"),
        ),
        (
            "n.net",
            f'class m {{ inputs = (); label = "a;"; {hugin("states = (x y);")} }}',
            ("x", "y"),
        ),
        (
            "n.bif",
            "variable N { type discrete [ 2 ] { [0_20], _20_40] }; }"
            "probability ( N ) { table 0.2, 0.8; }",
            ("[0_20]", "_20_40]"),
        ),
    ],
)
def test_states_as_hugin_and_bnlearn_write_them(write, file, text, states):
    assert read_file(Source(write(file, text))).states == {"N": states}


@pytest.mark.parametrize("file", ["numbered.net", "class.net", "bnlearn-cut.bif"])
def test_valid_files_of_other_programs_load(store, shared, file):
    assert store.load(shared / "faults" / file).summary.cpts


@pytest.mark.parametrize("heading", ["p(D|A,B)", "p(D|B=1)"])
def test_a_condition_with_no_column_is_not_dropped(store, write, heading):
    with pytest.raises(InputError, match="condition that has no column"):
        store.load(write("t.csv", LONG.replace(",p", f",{heading}")))


def test_an_apostrophe_beside_a_bare_formula_belongs_to_the_state(store, write):
    store.load(write("t.csv", "x,p\n=r,0.25\n'=r,0.75\n"))
    store.export("t", "again.csv")
    store.load("again.csv")
    assert store.show("t").states == store.show("again").states == {"x": ("=r", "'=r")}


def test_bif_has_plain_names_for_other_programs_and_exact_ones_for_cistore(store, write):
    states = ["(0, 18]", "from_0_to_18", "table", "1.5", 'a";b', "天气", "7", "<5"]
    rows = "".join('"{}",0.125\n'.format(state.replace('"', '""')) for state in states)
    store.load(write("t.csv", f"blood type,p\n{rows}\nblood_type,p\nx,1\n"))
    store.export("t", "again.bif")
    text = Path("again.bif").read_text()
    assert "{ from_0_to_18_2, from_0_to_18, x_table, x_1_5, a_b, x_, 7, lt_5 }" in text
    assert "variable blood_type_2 {" in text
    store.load("again.bif")
    assert probabilities(store, "again") == probabilities(store, "t")
