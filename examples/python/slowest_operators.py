"""Prints the operators of a PyTorch trace that take the most time on the host, and then on its GPUs."""

import sys

import tracescape

trace = tracescape.open(sys.argv[1:])
query = "SELECT name, sum(self_dur) / 1e6 AS ms FROM slice WHERE category = 'cpu_op' GROUP BY name"
print(trace.sql(query).to_pandas().nlargest(10, "ms").to_string(index=False))
for operator in trace.analyze("gpu")["operators"][:10]:
    print(f"{operator['gpu_ns'] / 1e6:10.3f} ms  {operator['name']}")
