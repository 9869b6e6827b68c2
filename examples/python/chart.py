# Chart an attached CSV. It needs a Python with pandas and matplotlib: Debian's
# (python3-pandas, python3-matplotlib), or any with --pip pandas --pip matplotlib.
#
#   go run ./cmd/sluice run --python /usr/bin/python3 \
#     --attach examples/python/sales.csv --artifacts out examples/python/chart.py

import pandas as pd

sales = pd.read_csv("attachments/sales.csv", sep=";", decimal=",")
by_month = sales.pivot_table(index="month", columns="region", values="revenue", aggfunc="sum")
by_month.plot.bar(rot=0, title="Revenue by month").figure.savefig("revenue.png")

by_month.sum().round(2)
