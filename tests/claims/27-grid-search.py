# %% after fff6e415
assert 25 < record["a9a Exact"]["seconds"] / record["a9a AdaGrad"]["seconds"] < 35

# %% after a5a7f6f7
first_choice = search.best_params_

# %% after 7b127086
libsvm = record["cells a9a LIBSVM"]
cell_by_cell = 3 * (sum(libsvm["fit_time"]) + sum(libsvm["score_time"]))
assert round(cell_by_cell / record["a9a Exact"]["seconds"]) == 8

# %% after maps
exact_map = np.array(record["a9a Exact"]["scores"])
for method in ("Merging", "Projection"):
    assert exact_map[np.argmax(record[f"a9a {method}"]["scores"])] < exact_map.max() - 0.03
    assert record[f"a9a {method}"]["chosen"] in ([5, -3], [7, -3])
rows = {m: record[f"mnist {m}"]["chosen"][1] for m in ["Exact", *METHODS]}
assert rows == {"Exact": -5, "AdaGrad": -7, "Dual": -7, "Merging": -5, "Projection": -5}

# %% after 88fe147a
behind = outcomes.loc["Exact"] - outcomes
assert behind.loc[["AdaGrad", "Dual", "Linear"], "a9a: accuracy (%)"].max() < 0.15
assert (behind.loc[["Merging", "Projection"], "a9a: accuracy (%)"].round() == 4).all()
assert (behind.loc[["AdaGrad", "Dual"], "MNIST: accuracy (%)"].round() == 1).all()
assert outcomes["a9a: time (s)"].idxmin() == "Linear"
assert outcomes["MNIST: time (s)"].idxmin() == "Exact"
# On the images the default is the exact search, so these are two timings of one search.
assert "climbed" not in record["mnist Default"]
assert 1.25 < outcome("mnist", "Default")[0] / outcome("mnist", "Exact")[0] < 1.4

# %% after full-size
slow, quick = (outcome("full mnist", method) for method in ("Exact", "AdaGrad"))
assert 3.5 < slow[0] / quick[0] < 4 and round(slow[1] - quick[1], 1) == 1.8
assert record["full mnist AdaGrad"]["chosen"][1] < record["full mnist Exact"]["chosen"][1]

# %% after climb-by-hand
assert list(top) == record["a9a Exact"]["chosen"] == record["a9a Default"]["chosen"]

# %% after climb
assert search.best_params_ == first_choice and len(search.exact_results_["params"]) == 9

# %% after other-tables-text
tables = pd.Series(load_record("default_grid")["results"])
tables.index = pd.MultiIndex.from_tuples(key.split() for key in tables.index)
scores = 100 * tables.str["score"].unstack()[["Exact", "Default"]].dropna().astype(float)
lost = scores["Exact"] - scores["Default"]
chosen = tables.str["chosen"].unstack().loc[scores.index]
assert len(scores) == 20 and (chosen["Exact"] == chosen["Default"]).sum() == 18
assert (round(lost.mean(), 2), round(lost.max(), 2)) == (0.03, 0.37)
assert (tables.str["rows"].unstack()["Exact"] <= 1500).sum() == 3
times = tables.str["seconds"].unstack().astype(float)
speed_ups = (times["GridSearchCV"] / times["Default"]).dropna().round()
assert len(speed_ups) == 4 and (speed_ups.min(), speed_ups.max()) == (15, 55)
assert (times["Exact"] / times["Default"])[["nursery", "penbased"]].max() < 1.5


# %% after frontier
def best_within(table, limit):
    best = {}
    for method in ("Exact", "AdaGrad", "Merging"):
        curve = pd.DataFrame(by_time[f"{table} {method}"])
        best[method] = curve["accuracy"][curve["seconds"] <= limit].max()
    return pd.Series(best)


assert best_within("mnist", 1).idxmax() == "AdaGrad"
assert best_within("mnist", 3).idxmin() == "Exact"
assert best_within("letter", 0.3)["AdaGrad"] > best_within("letter", 0.3)["Exact"] + 10
assert pd.DataFrame(by_time["letter AdaGrad"])["seconds"].max() < 0.3
assert best_within("letter", 3).idxmax() == "Exact"
assert all(np.ptp(best_within("magic", limit)) < 1.1 for limit in (0.1, 0.3, 1, 3))

# %% after frontier-text
from scipy.stats import gmean

from lib.data import load_study

study = load_study()
small = pd.DataFrame(study.full()[1], columns=study.learners)[np.asarray(study.n_rows) <= 1000]
for name in ("random-feature SVM", "budgeted SVM"):
    assert gmean(small[name] / small["SVM, C = 10"]) > 1


def time_to_a_point(data, order):
    """An exact cell costs three times its measured first fold."""
    first_fold = pd.DataFrame(record[f"cells {data} Exact"])
    cost = 3 * (first_fold["fit_time"] + first_fold["score_time"]).to_numpy()
    score = np.array(record[f"{data} Exact"]["scores"])
    return np.cumsum(cost[order])[np.argmax(score[order] >= score.max() - 0.01)]


shuffler = np.random.default_rng(0)
orders = [shuffler.permutation(49) for _ in range(40)]
at_random = {
    data: np.median([time_to_a_point(data, order) for order in orders]) for data in DATA.values()
}
guide = record["a9a AdaGrad"]
guided = guide["seconds"] + time_to_a_point("a9a", [np.argmax(guide["scores"])])
assert exact_map[np.argmax(guide["scores"])] >= exact_map.max() - 0.01
assert round(at_random["a9a"], 1) == 1.7 and round(at_random["a9a"] / guided) == 2
assert at_random["mnist"] < record["mnist AdaGrad"]["seconds"]

# %% after e0dd170c
assert (uneven[["AdaGrad", "Merging", "Projection"]] < 1.7).all()
assert uneven["Dual"] > 5 and uneven["Exact"] > 5 * uneven["LIBSVM"]

# %% after exponents
assert exponents["exponent"].round(1).tolist() == [2.0, 2.2, 2.7, 1.9]
assert (exponents["accuracy (%)"][1:] < exponents["accuracy (%)"].iloc[0] - 4).all()

# %% after cache-figure
few, many = cache[cache["free"] < 200], cache[cache["free"] > 600]
assert len(few) + len(many) == len(cache) and few["slower"].max() < 4 / 3
assert many["slower"].between(1.95, 6.5).all() and many["score"].max() < cache["score"].max()
assert few["score"].min() < 0.78

# %% after 7ed7a382
for stream in load_record("svm_stream")["results"].values():
    early, late = stream["100000"], stream["1000000"]
    assert 7 < late["seconds"] / early["seconds"] < 13 and late["peak_mb"] < 1.05 * early["peak_mb"]

# %% after pencil-4
orders = np.random.default_rng(0).random((100_000, 49)).argsort(axis=1)
assert abs((orders < 9).argmax(axis=1).mean() + 1 - 5) < 0.05
