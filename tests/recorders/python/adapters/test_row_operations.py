"""Each study ends with values that are their own row numbers, which the trace must agree with."""

import pytest

from replaudit.provenance.events import Gap

PRELUDE = """
    import itertools
    from sklearn.model_selection import KFold, train_test_split
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils import resample, shuffle
    from scipy import ndimage, sparse

    def doubled(df):
        return pd.concat([df, df.iloc[::-1]])
"""

FOLLOWED = [
    # Selecting and ordering
    "df.loc[df.x > 0, 'row']",
    "df.loc[10:20].row",
    "df.iloc[[5, 3, -1], 0]",
    "df[(df.x > 0) & ~df.region.isin(['a'])]['row']",
    "df.loc[lambda d: d.x > 0].row",
    "cut = 0.2; df.query('x > @cut').row",
    "df.sample(20, random_state=1).row",
    "df.sample(frac=1, replace=True).reset_index(drop=True).row",
    "df.drop(df.sample(40).index).row",
    "df.drop(columns=['x']).dropna().row",
    "df.drop_duplicates('year', keep='last').row",
    "df.sort_values(['region', 'x'], ignore_index=True).head(30).tail(9).row",
    "df.set_index('region').sort_index().loc['b'].row",
    "df.set_index(['region', 'year']).loc['b'].row",
    "df.set_index(['region', 'year']).xs(2003, level='year').row",
    "df.nlargest(7, 'x').row",
    "e = df.iloc[np.arange(12000) % 60].reset_index(drop=True); e[e.row > 2].dropna().row",
    "df.reindex([3, 99, 1]).row",
    "df.select_dtypes('number').filter(like='row').squeeze()",
    "df.set_index('row').sort_values('x').reset_index().row",
    # In place
    "df.sort_values('x', inplace=True); df.reset_index(drop=True, inplace=True); df.row",
    "df.dropna(inplace=True); df.drop([0, 1], inplace=True); df.row",
    "df.rename(columns={'row': 'n'}, inplace=True); del df['x']; df.insert(0, 'k', 1); df.pop('n')",
    "df.columns = [c.upper() for c in df.columns]; df.ROW",
    "df.fillna(0, inplace=True); df['row'] += 0; df.loc[df.x > 0, 'z'] = 1; df.row",
    # Repeated labels
    "doubled(df).sort_values('x').row",
    "doubled(df).sample(50).row",
    "doubled(df).sample(50, random_state=np.random.RandomState(0)).row",
    "cut = 0; doubled(df).query('x > @cut').dropna().row",
    "doubled(df).loc[[3, 4]].row",
    "doubled(df).drop([3, 4]).sort_index().row",
    "d = doubled(df); d[d.x > 0].drop_duplicates().row",
    "d = doubled(df); d.groupby('region').get_group('a').row",
    "d = doubled(df); dict(list(d.groupby('region')))['b'].row",
    "doubled(df).groupby('region').tail(25).row",
    "doubled(df).groupby('won')[['row']].apply(lambda g: g[::-2]).row",
    # Alignment
    "df['other'] = list(reversed(df.row.tolist())); df.other",
    "df['other'] = df.row.sample(frac=1); df.other",
    "df['other'] = df.row.sample(frac=1).values; df.other",
    "df['other'] = df.row.iloc[::-1].reset_index(drop=True); df.other",
    "df['other'] = np.random.permutation(df.row); df.other",
    "df.row.iloc[::-1] + 0 * df.x",
    "df.loc[:9, 'row'] = df.row.values[50:]; df.row",
    "df.assign(a=lambda d: d.row.shift(2), b=lambda d: d.a * 1).b",
    "pd.DataFrame({'a': df.row[::-1], 'b': df.x}).a",
    # Joins and reshapes
    "df.merge(df[['year', 'row']], on='year', suffixes=('', '_other')).row_other",
    "pd.merge(df[['region', 'x']], df.groupby('region').head(1), 'left', 'region').row",
    "df[['x']].join(df.row[::2], how='inner').row",
    "pd.concat([df[40:], df[:5]], ignore_index=True).row",
    "pd.concat([df.x, df.row[::-1].reset_index(drop=True)], axis=1).row",
    "df.melt(id_vars='region', value_vars=['row', 'size']).value",
    "df[['row', 'size']].stack()",
    "df.assign(k=[[1, 2]] * 60).explode('k').row",
    "df.groupby('region').row.shift()",
    "df.groupby('region')['row'].transform(lambda s: s * 1)",
    "df.groupby('region').sample(4).row",
    "df.groupby('year').filter(lambda g: g.x.mean() > 0).row",
    "df.groupby('region', group_keys=False)[['row', 'x']].apply(lambda g: g.sample(3)).row",
    "pd.concat([g.tail(2) for _, g in df.groupby('region')]).row",
    "df.row.rolling(1).mean()",
    # Recoding
    "pd.get_dummies(df, columns=['region']).astype(float).row",
    "df.row.map(lambda v: v).apply(float).astype(str).str.strip().astype(float)",
    "df.apply(lambda r: r['row'], axis=1)",
    "df.pipe(lambda d: d[d.x > 0]).row",
    "pd.to_numeric(df.row).clip(0).where(df.x < 99).fillna(df.x.mean())",
    "(df[['row']] - df[['row']].mean() + df[['row']].mean()).round()",
    "StandardScaler(with_mean=False, with_std=False).fit_transform(df[['x', 'row']])[:, 1]",
    # numpy
    "df[['x', 'row']].values[::-2, 1]",
    "m = df[['x', 'row']].to_numpy(); m[m[:, 0] > 0][:, -1]",
    "m = df[['x', 'row']].to_numpy(); m[np.argsort(m[:, 0])].T[1]",
    "m = df[['x', 'row']].to_numpy(); m[np.ix_([4, 2], [1])]",
    "df.row.values.reshape(-1, 1)[5:].ravel()[:, None]",
    "np.c_[df.x, df.row.values[::-1]][:, 1]",
    "np.column_stack([np.ones(60), df.row])[:, 1]",
    "np.vstack([df.x, df.row]).T[:, 1]",
    "np.array([df.x, df.row]).T[10:, 1]",
    "m = df[['x', 'row']].values; np.vstack([m[50:], m[3]])[:, 1]",
    "np.r_[df.row[50:], df.row[:3]]",
    "np.delete(df.row.values, [1, 2])",
    "np.concatenate(np.array_split(df.row.values, 5)[1:])",
    "np.roll(np.tile(df.row.values, 2), 3)",
    "np.where(df.x > 0, df.row, np.sqrt(df.row ** 2))",
    "df.row.values[np.setdiff1d(np.arange(60), np.random.choice(60, 20))]",
    "m = df[['x', 'row']].values.copy(); np.random.shuffle(m[:, 1]); m[:, 1]",
    "m = df[['x', 'row']].values.copy(); np.random.shuffle(m[:, 0]); m[:, 1]",
    "m = df[['x', 'row']].values.copy(); np.random.shuffle(m); m[:, 1]",
    "np.random.default_rng().choice(df.row, 30)",
    "v = np.zeros(60); v[:30] = df.row[30:]; v[30:] = df.row[:30]; v",
    "m = df[['x', 'row']].values.copy(); m[:, 0] = m[::-1, 1]; m[:, 0]",
    "m = df[['x', 'row']].values.copy(); v = m[:, 0]; v -= 1; m[:, 1]",
    "sparse.csr_matrix(df[['x', 'row']].values)[[7, 2]].toarray()[:, 1]",
    "np.loadtxt('towns.csv', delimiter=',', skiprows=1, usecols=(0, 2))[5:, 0]",
    "np.genfromtxt('towns.csv', delimiter=',', names=True)['row'][::3]",
    # Lists and single elements
    "v = df.row.tolist(); v[40:] + v[:3]",
    "v = list(df.row); random.shuffle(v); v",
    "random.sample(df.row.tolist(), 9)",
    "v = df.row.tolist(); v.reverse(); v.pop(3); del v[0]; v.extend(df.row[:2]); v",
    "[int(r) for r, x in zip(df.row, df.x) if x > 0]",
    "[df.row[i] for i in range(0, 60, 7)]",
    "[t.row for t in df.itertuples() if t.x > 0]",
    "list(dict(zip(df.x, df.row)).values())",
    "list({x: row for x, row in zip(df.x, df.row)}.values())",
    "[r['row'] for _, r in df.iterrows()][::-1]",
    "rows = df[['x', 'row']].values.tolist(); rows.sort(); [r[1] for r in rows]",
    "pairs = list(zip(df.x, df.row)); random.shuffle(pairs); xs, rows = zip(*pairs); rows",
    "pd.DataFrame([{'a': r.x, 'b': r.row} for r in df[::4].itertuples()]).b",
    "pd.DataFrame(list(zip(df.x, df.row[::-1])), columns=['a', 'b']).b",
    "[float(r['row']) for r in csv.DictReader(open('towns.csv'))][20:]",
    "lines = csv.reader(open('towns.csv')); next(lines); np.array(list(lines))[9:, 0].astype(int)",
    "lines = list(csv.reader(open('towns.csv')))[1:]; [list(map(float, r[:2]))[0] for r in lines]",
    "v = df.row.values; np.array([v[i : i + 3] for i in range(50)])[10:, 2]",
    "v = df.row.values; train_test_split(np.array([v[i : i + 3] for i in range(50)]))[0][:, 1]",
    # scikit-learn
    "train_test_split(df, df.row, stratify=df.won)[3]",
    "train_test_split(df.row.tolist())[0]",
    "resample(df).row",
    "shuffle(df.x, df.row.values)[1]",
    "train, test = next(KFold(shuffle=True).split(df)); df.row.iloc[test]",
    # Files
    "df[::-2].to_csv('a.csv'); pd.read_csv('a.csv').row",
    "df[::-2].to_csv('b.csv', index=False); pd.read_csv('b.csv', usecols=['row']).row",
    "df[::3].to_pickle('c.pkl'); pd.read_pickle('c.pkl').row",
    "np.save('d', df.row.values[::5]); np.load('d.npy')",
    "np.savez('e', v=df.row.values[::7]); np.load('e.npz')['v']",
    "np.savetxt('f.txt', df[['x', 'row']].values[9:]); np.loadtxt('f.txt')[:, 1]",
    "f = open('g', 'wb'); pickle.dump({'d': df[7:]}, f); f.close(); "
    "pickle.load(open('g', 'rb'))['d'].row",
    "f = open('h.csv', 'w'); w = csv.writer(f); w.writerow(['a', 'b']); "
    "w.writerows(zip(df.x[::4], df.row[::4])); f.close(); pd.read_csv('h.csv').b",
]

INFERRED = [
    "np.sort(df['size'].values[::-1])",
    "sorted(df['size'], reverse=True)",
    "np.trim_zeros(df['size'].values[4:])",
    "df['other'] = ndimage.convolve1d(df['size'].values + 0.1, [1]) - 0.1; df.other",
]

LOST = [
    "np.sort(df.row.values[::-1])",
    "ndimage.convolve1d(df['size'].values, [0.3] * 3)",
    "df['other'] = np.sort(df.won); df.other",
    "v = df.row.values.copy(); part = v[:30]; v[:] = v[::-1].copy(); part",
    "v = df.row.values.copy(); exec('v[:] = v[::-1].copy()', {'v': v}); v",
    "list(dict(zip(df.won, df.row)).values())",
    "v = df.row.values.copy(); v += 0; v[0]; exec('v[:] = v[::-1].copy()', {'v': v}); v",
    "list(df.row.values.flat)",
    "df['other'] = ndimage.convolve1d(df['size'].values, [0.3] * 3)[::-1]; df.other",
    "df['other'] = list(itertools.islice(itertools.cycle(df.row), 30, 90)); df.other",
    "df['other'] = ndimage.shift(df.row.values, 3, order=0, mode='nearest'); df.other",
    "df.apply(lambda c: c.values[::-1]).groupby('won').row.shift()",
    "list(set(df.row))",
    "[df.row[df.year == year].mean() for year in range(2000, 2010)]",
    "df.to_csv('i.csv', header=['a'], columns=['row']); pd.read_csv('i.csv', nrows=5).a",
]


def body(chain):
    *steps, last = chain.split("; ")
    return "\n".join([*steps, f"return probe({last})"])


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies({chain: body(chain) for chain in FOLLOWED + INFERRED + LOST}, PRELUDE)


@pytest.mark.parametrize("chain", FOLLOWED + INFERRED)
def test_the_traced_rows_are_the_true_rows(outcome, chain):
    study = outcome(chain)
    assert [gap.message for gap in study.events(Gap)] == []
    (fit,) = study.fits
    assert fit.outcome.lost is None
    strand = fit.outcome.strands[0]
    index = study.recording.provenance.index
    units = index.units(strand.rows)
    assert index.numbers(units).tolist() == study.value
    assert [source.name for source in index.sources(units)] == ["towns.csv"]
    if chain in INFERRED:
        assert strand.inferred


@pytest.mark.parametrize("chain", LOST)
def test_rows_that_cannot_be_followed_are_lost(outcome, chain):
    study = outcome(chain)
    assert [gap.message for gap in study.events(Gap)] == []
    (fit,) = study.fits
    assert fit.outcome.strands == ()
    assert fit.outcome.lost.file == "study.py"
