"""Forecasters: a base forecast from each series' own past, a recipe that corrects it, and intervals.

Words that this package and `training.forecast` use throughout:

- tick: a time, counted in the calendar's steps. All series share one count.
- place: a position in a series, or in several series laid end to end.
- origin: the point that a forecast is made from. Its window holds the values before it.
- lift: the effect of drivers, holidays and shared seasons, on the scale where effects add up.
- centre: the middle of a forecast on the model's scale, before it becomes a mean or a quantile.
- expected error: the base forecast's standard deviation. In this unit, series of any size can be pooled.
- score: a backtest's signed error, divided by its predicted size.
- kind: the series that share a value of a key or static column.
- grain: the unit in which intermittent demand is counted, which is 1 for whole numbers.
"""
