"""The source columns behind values that are stored under masks, or computed from whole rows."""

import pytest

from replaudit.provenance.events import Gap

PRELUDE = """
    PARTS = ["x", "z"]

    def ratio(row):
        return row["x"] / row["z"]

    def doubled(row):
        row["x"] *= 2
        return row
"""
LOW, HIGH = "df.loc[df.x <= 0, 'c'] = ", "df.loc[df.x > 0, 'c'] = "
COLUMNS = {
    "df['c'] = df.z; df.loc[df.gap.isna(), 'c'] = 0": {"z"},
    "df['c'] = df.z; df.loc[df.x > 99, 'c'] = 0": {"z"},
    "df['c'] = df.z; df.loc[df.c > 1, 'c'] = 1": {"z"},
    "df['c'] = df.z; df = df[['c', 'x']].copy(); df[df.x > 1] = np.nan": {"z"},
    f"df['c'] = df.z; {HIGH}0": {"x", "z"},
    f"df['c'] = ''; {LOW}'low'; {HIGH}'high'": {"x"},
    f"df['c'] = np.nan; {LOW}0; {HIGH}1": {"x"},
    f"df['c'] = None; {LOW}0; {HIGH}1": {"x"},
    f"df['c'] = 0; df = df.dropna().copy(); {HIGH}1": {"x"},
    f"{LOW}0; {HIGH}1": {"x"},
    "df['c'] = 0; df.loc[df.x > 0, ['c']] = 1": {"x"},
    "df['c'] = 0; df.loc[df.gap.isna(), 'c'] = 1": {"gap"},
    "c = np.zeros(60); c[df.x > 0] = 1; df['c'] = c": {"x"},
    "c = pd.Series(0, index=df.index); c[df.x > 0] = 1; df['c'] = c": {"x"},
    "df['c'] = np.select([df.x < 0, df.x < 1], ['a', 'b'], 'c')": {"x"},
    "df['c'] = np.where(df.x < 0, 'a', np.where(df.x < 1, 'b', 'c'))": {"x"},
    "df['c'] = np.digitize(df.x, [0, 1])": {"x"},
    "df['c'] = pd.cut(df.x, [-9, 0, 9], labels=['a', 'b'])": {"x"},
    "df['c'] = (df.x > 0).map({True: 'a', False: 'b'})": {"x"},
    "df['c'] = df.x.apply(lambda x: 'a' if x > 0 else 'b')": {"x"},
    "df['c'] = df.apply(lambda r: 'a' if r['x'] > 0 else 'b', axis=1)": {"x"},
    "df['c'] = df.z; df.loc[df.x > 1, 'c'] = np.nan": {"z"},
    "df['c'] = df.apply(lambda r: ratio(r), axis=1)": {"x", "z"},
    "df['c'] = df.apply(lambda r: sum(r[c] for c in PARTS), axis=1)": {"x", "z"},
    "df['c'] = df.apply(lambda r, c: r[c] > 0, axis=1, args=('z',))": {"z"},
    "df['c'] = df.apply(lambda r: r.iloc[2] > 0, axis=1)": set(),
    "df['c'] = df.spend; df = df.apply(doubled, axis=1)": {"spend"},
    "df['c'] = df.eval('x * z')": {"x", "z"},
    "df = df.eval('c = x > z')": {"x", "z"},
    "df['c'] = df.isna().sum(axis=1)": {"gap"},
    "df['c'] = df.groupby('region').spend.transform('count')": set(),
    "df['c'] = df.groupby('region').cumcount()": set(),
    "df['c'] = ['a' if x > 0 else 'b' for x in df.x]": {"x"},
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies({code: f"{code}; Probe().fit(df[['x']], df.c)" for code in COLUMNS}, PRELUDE)


@pytest.mark.parametrize("study", COLUMNS)
def test_a_column_comes_from_what_decided_its_values(outcome, study):
    assert not outcome(study).events(Gap)
    assert outcome(study).fits[0].outcome.columns == COLUMNS[study]


def test_a_row_with_a_blanked_cell_stays_in_its_group(run_studies):
    """A label whose group lacked that row would pass for another group's than its prediction."""
    study = """
        from sklearn.linear_model import LinearRegression
        df.loc[58, "spend"] = np.nan
        years = df.groupby("year")[["x", "spend"]].mean()
        model = LinearRegression().fit(years[["x"]][:15], years.spend[:15])
        return model.score(years[["x"]][15:], years.spend[15:])
    """
    [scoring] = run_studies({"blanked": study})("blanked").scorings
    assert (scoring.rows, scoring.in_fit, scoring.mismatched) == (5, 0, 0)
