"""Row operations in pandas and numpy."""

from chains.language import Dialect, Language

PRELUDE = """\
import warnings
import numpy as np
import pandas as pd
warnings.simplefilter("ignore")
columns = ["g", "k", "x", "y", "z"]

class Model:
    def fit(self, X, y): pass
    def predict(self, X): pass

def report(number, d):
    global wanted
    cells = d[["y", "z"]].to_numpy(float)
    cells = cells[~np.isnan(cells).any(axis=1)]
    if len(cells) > 1:
        if fitting:
            Model().fit(cells[:, 1:], cells[:, 0])
        print("chain", number, *cells.T.ravel().tolist())
        wanted -= 1
"""

_SEEN = "d.assign(y=d.y % <scale>, z=d.z % <scale>)"
_FROM_WIDE = "d = pd.DataFrame({'y': w.sum(axis=1)}).assign(g='a', k=1, x=0.5, z=lambda t: t.y)"

PANDAS = {
    "filter": [
        "d = d[d.<number> > <cut>]",
        "d = d.loc[(d.g != '<letter>') | d.x.isna()]",
        "d = d.loc[lambda t: t.k != <few>]",
        "d = d[~d.g.isin(['<letter>'])].reset_index(drop=True)",
        "d = d.query('<number> <= 2')",
        "d = d.dropna()",
        "d = d.dropna(subset=['x'], ignore_index=<flag>)",
        "d = d.drop(d.index[:<few>])",
        "d = d.drop_duplicates(['g', '<number>'], keep='last')",
        ("d = d.drop_duplicates()", f"d = d[~{_SEEN}.duplicated().to_numpy()]"),
        ("d = d[d.y > 2]", "d = d[d.y % <scale> > 2]"),
        "d = d.iloc[<few>:]",
        "d = d[::2]",
        "d = d.head(<many>)",
        "d = d.tail(-<few>)",
        "d = d.nlargest(<many>, '<number>')",
        "d = d.set_index('g').loc[['<letter>', 'a']].reset_index()",
        "d = d.loc[d.index[<few>:]]",
    ],
    "sort": [
        "d = d.sort_values('<key>', ascending=<flag>)",
        "d = d.sort_values(['g', 'x'], na_position='first', ignore_index=<flag>)",
        "d = d.sort_index(ascending=<flag>)",
        "d = d.iloc[::-1]",
        "d = d.iloc[np.argsort(d.<number>.to_numpy())]",
        "d = d.set_index('<key>', drop=False).rename_axis(None).sort_index()",
        "d = d.set_index(['g', 'k']).sort_index().reset_index()",
        "d = d.reindex(d.index[::-1])",
        (
            "d = d.sort_values('y', kind='stable')",
            "d = d.sort_values('y', kind='stable', key=lambda y: y % <scale>)",
        ),
    ],
    "sample": [
        "d = d.sample(frac=1)",
        "d = d.sample(frac=1, random_state=<many>).reset_index(drop=True)",
        "d = d.sample(<many>, replace=True, ignore_index=<flag>)",
        "d = d.drop(d.sample(frac=0.3).index)",
        "d = d.iloc[np.random.choice(len(d), len(d))]",
        "d = d.take(np.random.default_rng(<many>).permutation(len(d)))",
        "d = d.loc[np.random.choice(d.index, <many>)]",
        "d = d[np.random.rand(len(d)) < 0.7]",
        "d = d.groupby('<group>').sample(frac=0.7)",
        "d = d.groupby('<group>').sample(2, replace=True, random_state=<many>)",
    ],
    "join": [
        "d = d.drop(columns='z').merge(e[['<key>', 'z']], on='<key>', how='<how>')",
        "d = pd.merge(e[['g', 'k', 'y']], d.drop(columns='y'), how='<how>', sort=<flag>)",
        "d = d.merge(e, on='g', suffixes=('', '_e')); d = d.assign(z=d.z_e)[columns]",
        "d = d.merge(d[['k', 'y']], on='k').rename(columns={'y_y': 'y'})[columns].head(20)",
        "d = d.drop(columns='z').join(e.set_index('<group>').z, on='<group>')",
        "d = d.drop(columns='y').join(e[['y']], how='<how>')",
        "d = d.drop(columns='z').merge(e[['z']], left_on='k', right_index=True)",
        "d = d.head(4).drop(columns='z').merge(e[['z']], how='cross')",
        "d = pd.merge_asof(d.sort_values('k').drop(columns='z'), e[['k', 'z']].sort_values('k'))",
        "d = d.assign(z=d.g.map(e.drop_duplicates('g').set_index('g').z))",
        "d = d[d.k.isin(e.k[:2])]",
    ],
    "bind": [
        "d = pd.concat([d, e], ignore_index=<flag>)",
        "d = pd.concat([e[columns[::-1]], d, d.head(<few>)])",
        "d = pd.concat([d, e.drop(columns='z')])",
        "d = pd.concat([d[d.k > 1], d[d.k <= 1]])",
        "d = pd.concat({'one': d, 'two': e}).droplevel(0)",
        "d = pd.concat([d.drop(columns='z'), e.z], axis=1)",
        "d = d.reset_index(drop=True); z = d.pop('z')[::-1].reset_index(drop=True); "
        "d = pd.concat([d, z], axis=1)",
        "d = pd.concat([d.iloc[[i]] for i in range(0, len(d), 3)])",
    ],
    "group": [
        "d = d.groupby(['g', 'k', 'x'], as_index=False, dropna=<flag>).sum()",
        "d = d.groupby(['k', 'g'], sort=<flag>)[['x', 'y', 'z']].sum().reset_index()",
        "d = d.groupby(['g', 'k']).agg(x=('x', 'max'), y=('z', 'sum'), z=('y', 'sum')); "
        "d = d.reset_index()",
        "d = d.groupby('<key>').head(<few>)",
        "d = d.groupby('<key>').tail(2)",
        "d = d.groupby('<group>').nth(0)",
        "d = d.groupby('<key>').filter(lambda part: len(part) > 2)",
        "d = d.groupby('<group>', group_keys=False)[columns].apply(lambda part: part.iloc[::-1])",
        "d = pd.concat([part.head(2) for _, part in d.groupby('<key>')])",
        "d = d.loc[d.groupby('g').k.idxmax()]",
        "d = d.assign(z=d.groupby('<key>').y.shift())",
        "d = d[d.groupby('g').k.transform('max') == d.k]",
        "d = d[d.groupby('<group>').cumcount() < 3]",
    ],
    "reshape": [
        "d = d.melt(['g', 'k', 'x'], ['y', 'z'], value_name='v', ignore_index=<flag>); "
        "d = d.assign(y=d.v, z=d.v)[columns]",
        "d = d.set_index(['g', 'k', 'x'])[['y', 'z']].stack().rename('y').reset_index(); "
        "d = d.assign(z=d.y)[columns]",
        "d = d.reset_index(drop=True).rename(columns={'y': 'v1', 'z': 'v2'}).reset_index(); "
        "d = pd.wide_to_long(d, 'v', i='index', j='time').reset_index(); "
        "d = d.assign(y=d.v, z=d.v)[columns]",
        f"w = d.pivot_table('y', '<group>', 'x', aggfunc='sum'); {_FROM_WIDE}",
        "w = d.drop_duplicates(['g', 'k']).pivot(index='g', columns='k', values='y'); "
        + _FROM_WIDE,
        f"w = d.groupby(['g', 'k']).y.sum().unstack(); {_FROM_WIDE}",
        "d = d.assign(copies=[[1, 2]] * len(d)).explode('copies')[columns]",
        "d = d.loc[d.index.repeat(2)].head(20)",
        "d = d.T.T.infer_objects()",
    ],
    "in place": [
        "d.sort_values('<key>', inplace=True, ignore_index=<flag>)",
        "d.dropna(inplace=True)",
        "d.drop(d.index[<few>], inplace=True)",
        "d.drop_duplicates(['g', 'k'], inplace=True)",
        "d.reset_index(drop=True, inplace=True)",
        "d.query('k != <few>', inplace=True)",
        "d.index = np.arange(len(d)) // 2",
        "d['<value>'] = np.random.permutation(d.<value>)",
        "d['y'] = d.y.sample(frac=1).to_numpy()",
        "d['z'] = d.z.sample(frac=1)",
        "d['z'] = e.y",
        "d['z'] = d.<value>.shift(<few>)",
        "d[['y', 'z']] = d[['z', 'y']].to_numpy()[::-1]",
        "d.loc[d.k == <few>, 'y'] = d.z",
        "d.iloc[:2] = d.iloc[-2:].to_numpy()",
        "d.iloc[1, d.columns.get_loc('y')] = d.y.iloc[-1]",
        "d.loc[len(d)] = e.iloc[<few>]",
        "d.fillna({'x': 1.5}, inplace=True)",
        "d.update(e[['y']].iloc[:<few>])",
    ],
    "file": [
        "d.to_csv('t.csv', index=False); d = pd.read_csv('t.csv')",
        "d.to_csv('t.tsv', sep='\\t'); d = pd.read_csv('t.tsv', sep='\\t', index_col=0)",
        "d.to_csv('t.csv'); d = pd.read_csv('t.csv', usecols=columns)",
        "d.to_pickle('t.pkl'); d = pd.read_pickle('t.pkl')",
        "d.to_json('t.json', orient='records'); d = pd.read_json('t.json')",
    ],
}

NUMPY = {
    "filter": [
        "m = m[m[:, 0] != <few>]",
        "m = m[~np.isnan(m).any(axis=1)]",
        "m = m[np.where(m[:, 0] > 1)]",
        "m = np.delete(m, [0, <few>], axis=0)",
        "m = m[<few>::2]",
        "m = np.compress(m[:, 0] < 3, m, axis=0)",
        "m = m[np.unique(m[:, 0], return_index=True)[1]]",
    ],
    "sort": [
        "m = m[m[:, 1].argsort()]",
        "m = m[np.lexsort((m[:, 1], m[:, 0])), :]",
        "m = np.flipud(m)",
        "m = np.roll(m, <few>, axis=0)",
    ],
    "sample": [
        "m = np.random.permutation(m)",
        "m = m[np.random.randint(0, len(m), len(m))]",
        "m = np.random.default_rng(<many>).choice(m, <many>)",
        "m = np.take(m, np.random.permutation(len(m))[:<many>], axis=0)",
    ],
    "bind": [
        "m = np.vstack([m, e[columns[1:]].to_numpy(float)])",
        "m = np.concatenate(np.array_split(m, 3)[::-1])",
        "m = np.column_stack([m[:, :3], m[::-1, 3]])",
        "m = np.hstack([m[1:, :3], m[:-1, 2:3]])",
        "m = np.append(m, m[:<few>], axis=0)",
        "m = np.r_[m[<few>:], m[:1]]",
    ],
    "reshape": [
        "m = np.repeat(m, 2, axis=0)",
        "m = np.tile(m, (2, 1))",
        "m = m.T[:, ::-1].T",
        "v = m[:, 2:].ravel(); m = np.column_stack([np.repeat(m[:, :2], 2, axis=0), v, v])",
    ],
    "in place": [
        "np.random.shuffle(m)",
        "np.random.default_rng(<many>).shuffle(m)",
        "m[[0, <few>]] = m[[<few>, 0]]",
        "m[:, 3] = m[::-1, 2]",
        "m[np.isnan(m[:, 1]), 1] = 0",
        "m[0] = m[-1]",
    ],
    "file": [
        "np.save('t.npy', m); m = np.load('t.npy')",
        "np.savetxt('t.txt', m); m = np.loadtxt('t.txt', ndmin=2)",
    ],
}

PYTHON = Language(
    script="chains.py",
    prelude=PRELUDE,
    read="{name} = pd.read_csv('{name}.csv')",
    start="np.random.seed({seed}); d = d{pair}.copy(); e = e{pair}",
    dialects=(
        Dialect(PANDAS, weight=4),
        Dialect(
            NUMPY,
            enter="m = d[columns[1:]].to_numpy(float, copy=True)",
            leave="d = pd.DataFrame(m, columns=columns[1:]); "
            "d.insert(0, 'g', np.where(d.k > 1, 'a', 'b'))",
        ),
    ),
    attempt="if wanted:\n    try:\n{body}\n    except Exception:\n        pass",
    function="def chain():\n{body}\nchain()",
)
