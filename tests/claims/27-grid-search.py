# %% after a5a7f6f7
assert search.best_index_ != np.argmax(search.cv_results_["mean_test_score"])

# %% after bc645ae1
maps = {m: np.reshape(result("a9a", m)["scores"], (7, 7)) for m in ["Exact", *METHODS]}
assert (maps["AdaGrad"][-1, 3:5] > maps["Exact"][-1, 3:5] + 0.01).all()
assert maps["Projection"][:, :2].max() < maps["Projection"].max() - 0.01
assert result("a9a", "Exact")["top"][1] in (-11, -9)

# %% after df76ed87
rows = {m: result("mnist", m)["top"][1] for m in ["Exact", *METHODS]}
assert rows == {"Exact": -5, "AdaGrad": -7, "Dual": -7, "Merging": -5, "Projection": -5}

# %% after 88fe147a
accuracy = outcomes["test accuracy (%)"].unstack(0)
behind = accuracy.loc["Exact"] - accuracy
assert behind["a9a"].max() < 0.2
assert (behind.loc[["Merging", "Projection"], "mnist"] == 0).all()
assert behind.loc[["AdaGrad", "Dual"], "mnist"].between(1, 2.51).all()
assert 900 < outcomes.loc[("a9a", "AdaGrad"), "time ratio"] < 1100

# %% after f17d7ad3
assert 0.2 < lost["a9a", "cheapest tie"].mean() < 0.3
assert 0.1 < lost["a9a", "top score"].mean() < 0.15
assert all(result("mnist", "AdaGrad", s)[r][1] < -5 for s in range(5) for r in rules.values())

# %% after neighbours-time
gaps = after.sub(after["exact grid"], axis=0).abs().max(axis=1)
assert gaps["a9a"] < 0.15 and gaps["mnist"] < 0.02
a9a = checked["a9a"]
assert (a9a["check"] > a9a["seconds"] / 2).all()
assert a9a["seconds"].max() > 5 * a9a["seconds"].median()
assert checked["mnist"]["seconds"].median() >= screened["mnist ScreenedSVC"]["seconds"]

# %% after peers
took, scored = (quick[column].unstack() for column in quick)
assert took.loc["a9a", "linear"] < 1.2 * took.loc["a9a", "AdaGrad"]
assert scored.loc["a9a", "linear"] >= scored.loc["a9a", "AdaGrad"]
assert round(accuracy.loc["Merging", "a9a"] - scored.loc["a9a", "Merging"], 1) == 0.4
took, scored = took.loc["mnist"], scored.loc["mnist"]
assert round(scored.max() - scored["linear"]) == 6
assert abs(scored["Nyström"] - scored["Merging"]) < 0.02 and took["Nyström"] < took["Merging"]
assert 4 < took["Nyström"] / took["AdaGrad"] < 5

# %% after full-size
assert round(sizes.loc["Exact", "search (min)"]) == 19
lossless = ["Merging", "Projection", "Nyström"]
growth = {m: seconds_on(m, 60000) / seconds_on(m, 6000) for m in sizes.index}
assert round(growth["Exact"]) == 49 and all(8.5 < growth[m] < 11 for m in ["AdaGrad", *lossless])
small, large = (sizes[f"time ratio, {rows:,} rows"] for rows in (6000, 60000))
assert list(small.index[small > 1]) == ["AdaGrad", "linear"]
assert large[lossless].min() > 1 and large[lossless].idxmax() == "Projection"
assert large.idxmax() == "AdaGrad" and max(small["Dual"], large["Dual"]) < 1
loss = sizes.loc["Exact", "test accuracy (%)"] - sizes["test accuracy (%)"]
assert (loss[lossless] <= 0).all() and round(loss["AdaGrad"], 1) == 1.8
assert list(sizes.loc["AdaGrad", ["log₂ C", "log₂ γ"]]) == result("mnist", "AdaGrad")["chosen"]
refits = {m: final_model(m)["seconds"] for m in sizes.index.drop("linear")}
charged = {m: seconds_on(m, 60000) + refits[m] for m in refits}
assert max(refits.values()) < 30 and round(charged["Exact"] / charged["Projection"]) == 4
assert round(charged["Nyström"] / charged["Projection"], 1) == 1.6
assert large["linear"] < large["Projection"] and 6.5 < loss["linear"] < 7
narrow = parts("Dual", 60000)[-3:]
assert sum(part["seconds"] for part in narrow) > 0.9 * seconds_on("Dual", 60000)
assert max(np.max(part["folds"]) for part in narrow) < 0.6

# %% after e0dd170c
assert (uneven[["AdaGrad", "Merging", "Projection"]] < 1.5).all()
assert uneven["Dual"] > uneven["Exact"] > 10

# %% after cache-figure
few, many = cache[cache["free"] < 200], cache[cache["free"] > 600]
assert len(few) + len(many) == len(cache) and few["slower"].max() < 1.3
assert many["slower"].between(2, 4.5).all() and many["score"].max() < cache["score"].max() - 0.01
assert few["score"].min() < 0.78

# %% after 0c83dafc
growth = stream.xs("1000000", level="rows") / stream.xs("100000", level="rows")
assert growth["time (s)"].between(7, 13).all() and (growth["peak memory (MB)"] < 1.05).all()
