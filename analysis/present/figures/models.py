"""Figures that show how well the models do."""

from collections.abc import Callable

import numpy as np

from analysis.present import claims, formats
from analysis.present.figures import style
from analysis.present.figures.drawing import Drawing, Reading, medians_along
from analysis.present.formats import Voice, capital
from analysis.results import Results
from analysis.results.comparison import TOP_FEATURES, Importance


def first_model(results: Results, voice: Voice) -> Drawing | None:
    if not results.first_model:
        return None
    test, predicted = results.sales.test, results.first_model.predictions.test
    against = {"living_area": f"Living area ({voice.units.area})"}
    if results.sales.has("beds") and test["beds"].dtype == float:
        against["beds"] = "Bedrooms"
    figure = style.new_figure(2.2)
    # On a large study a few giants would squeeze every other home into a corner.
    limits = test[["price", *against]].quantile(1 if len(test) < 2000 else 0.999)
    shown = ~(test[["price", *against]] > limits).any(axis=1).to_numpy()
    test, predicted = test[shown], predicted[shown]
    panels, readings = figure.subplots(1, len(against), sharey=True, squeeze=False)[0], []
    for panel, (axes, (key, label)) in enumerate(zip(panels, against.items(), strict=True)):
        apart = 0.15 if key == "beds" else 0  # The marks stand side by side, or one would hide the other.
        style.dots(axes, test[key] - apart, test["price"], style.PRIMARY, len(test))
        style.dots(axes, test[key] + apart, predicted, style.ACCENT, len(test), "^")
        style.label_ticks(axes.xaxis, formats.number, 8 if apart else 5, integer=bool(apart))
        style.label_ticks(axes.yaxis, voice.short)
        axes.set(xlabel=label, ylabel="" if apart else capital(voice.price))
        for x, span, (real, ours) in medians_along(test[key], test[["price"]].assign(predicted=predicted)):
            text = f"{label} {span}: real {voice.money(real)}, predicted {voice.money(ours)} (medians)"
            readings.append(Reading(x, real, text, panel))
    if hidden := int((~shown).sum()):
        panels[-1].set_title(f"Off the scale: {formats.counted(hidden, 'home')}", loc="right", fontsize=9)
    style.legend(figure, [(style.marker("o", style.PRIMARY), "Real"), (style.marker("^", style.ACCENT), "Predicted")])
    caption = f"Real and predicted {voice.prices} of the {formats.counted(len(shown), 'test row')}"
    alt = f"Scatter plots of real and predicted {voice.prices} against the size of the home."
    return Drawing(figure, caption, alt, readings)


def importances(results: Results, voice: Voice) -> Drawing | None:
    if not (forest := results.forest):
        return None
    impurity, permutation = forest.impurity[:TOP_FEATURES], forest.permutation[:TOP_FEATURES]
    panels: tuple[tuple[str, tuple[Importance, ...], str, Callable[[float], str]], ...] = (
        ("By impurity", impurity, "Share of the forest's gains", formats.percent),
        ("By permutation", permutation, "Rise in RMSE when shuffled", voice.money),
    )
    names = {entry.label: style.wrapped(entry.label, 26) for entry in (*impurity, *permutation)}
    row_height = 0.27 if any("\n" in name for name in names.values()) else 0.18
    figure, readings = style.new_figure(0.85 + row_height * len(impurity)), []
    for panel, (axes, (title, top, label, show)) in enumerate(zip(figure.subplots(1, 2), panels, strict=True)):
        axes.barh(range(len(top)), [entry.value for entry in top], 0.7, color=style.PRIMARY)
        axes.set_yticks(range(len(top)), [names[entry.label] for entry in top], fontsize=9, linespacing=0.85)
        axes.invert_yaxis()
        style.label_ticks(axes.xaxis, voice.short if top is permutation else show, 3)
        axes.set(title=title, xlabel=label)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", visible=False)
        for row, entry in enumerate(top):
            readings.append(Reading(entry.value, row, f"{entry.label}, {title.lower()}: {show(entry.value)}", panel))
    first = formats.in_sentence(forest.impurity[0].label)
    alt = f"Two bar charts of the features' importance. By impurity the first is {first}."
    return Drawing(figure, "The forest's leading features", alt, readings)


def errors(results: Results, voice: Voice) -> Drawing | None:
    if not results.comparison:
        return None
    scores = list(results.comparison.scores.values())
    figure, axes = style.new_chart(3.4 if style.is_narrow() else 2.3)
    rows, tests = np.arange(len(scores)), [score.test_rmse for score in scores]
    training = axes.barh(rows - 0.19, [score.train_rmse for score in scores], 0.36, color=style.GREY)
    test = axes.barh(rows + 0.19, [rmse.value for rmse in tests], 0.36, color=style.PRIMARY)
    axes.hlines(rows + 0.19, [rmse.low for rmse in tests], [rmse.high for rmse in tests], color=style.INK, linewidth=1)
    axes.set_yticks(rows, [style.wrapped(formats.model_name(s.name), 15 if style.is_narrow() else 40) for s in scores])
    axes.invert_yaxis()
    style.label_ticks(axes.xaxis, voice.short, 3 if style.is_narrow() else 6)
    axes.set_xlabel("RMSE (lower is better)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    style.legend(figure, [(training, "Training rows"), (test, "Test rows, with the 95% interval")])
    best = formats.model_phrase(results.comparison.best.name)
    alt = f"Bar chart of each model's training and test RMSE. The lowest test error is that of {best}."
    texts = (
        f"{formats.model_name(s.name)}: training {voice.money(s.train_rmse)}, test {voice.money(s.test_rmse.value)}"
        for s in scores
    )
    readings = [Reading(tests[row].value, row + 0.19, text) for row, text in enumerate(texts)]
    return Drawing(figure, "Training and test RMSE", alt, readings)


def asking(results: Results, voice: Voice) -> Drawing | None:
    homes = [home for home in results.homes.all if claims.asking_verdict(home)] if results.homes else []
    if len(homes) < 3:
        return None
    homes.sort(key=lambda home: home.asking_position or 0)
    low, high, asked = (
        np.array([getattr(home, name) / home.estimate - 1 for home in homes]) for name in ("low", "high", "asking")
    )
    ranks = np.arange(1, len(homes) + 1)
    outside = np.array([claims.asking_verdict(home) != "within" for home in homes])
    figure, axes = style.new_chart(2.5)
    dense, size = len(homes) > style.DENSE, style.dot_size(len(homes))
    width = float(np.clip(250 / len(homes), 0.5, 7))
    bars = axes.vlines(ranks, low, high, color=style.RULE, linewidth=width, rasterized=dense)
    (inside,) = axes.plot(ranks[~outside], asked[~outside], "o", color=style.PRIMARY, markersize=size, rasterized=dense)
    (beyond,) = axes.plot(ranks[outside], asked[outside], "D", color=style.ACCENT, markersize=size, rasterized=dense)
    axes.axhline(0, color=style.INK, linewidth=0.6)
    axes.grid(visible=False)
    style.label_ticks(axes.yaxis, lambda share: formats.percent(share, 0, True))
    style.label_ticks(axes.xaxis, formats.count, integer=True)
    axes.set(xlabel="Listings, ranked", ylabel="Against the estimate", xlim=(0.3, len(homes) + 0.7))
    entries = [(bars, "90% range"), (inside, "Asking price, inside it"), (beyond, "Outside it")]
    style.legend(figure, entries if outside.any() else entries[:-1])
    alt = "Dot plot of each asking price as a percentage above or below its estimate, over its 90% range."
    texts = (
        f"Asking {voice.exact(home.asking or 0)}, estimated at {voice.money(home.estimate or 0)}" for home in homes
    )
    readings = [] if dense else [Reading(place + 1, asked[place], text) for place, text in enumerate(texts)]
    return Drawing(figure, "Asking prices against our estimates", alt, readings)
