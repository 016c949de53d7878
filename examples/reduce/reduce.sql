-- Shrinks the slices of many ranks to a trace that one machine opens. DuckDB and Spark both run it.
-- It reads `events`: the columns of docs/formats.md, and `rank`, the name of each row's file.
--
-- A slice of a bin's length or more is kept. The shorter ones of a row that begin in one bin become
-- one slice for each name, laid end to end, so every name keeps its exact time in every row.
WITH slices AS (
    SELECT trim(concat(rank, ' ', coalesce(host, ''))) AS host, device, queue, async, depth, name, category, role,
        start_ns, duration_ns
    FROM events
    WHERE kind = 'slice'
),
merged AS (
    SELECT host, device, queue, async, depth, name, category, role, start_ns - start_ns % {bin_ns} AS bin,
        min(start_ns) AS first_ns, sum(duration_ns) AS busy_ns, count(*) AS slices
    FROM slices
    WHERE duration_ns < {bin_ns}
    GROUP BY ALL
)
SELECT host, device, queue, async, depth, name, category, role,
    CAST((min(first_ns) OVER so_far) + (sum(busy_ns) OVER so_far) - busy_ns AS BIGINT) AS start_ns,
    CAST(busy_ns AS BIGINT) AS duration_ns, slices
FROM merged
WINDOW so_far AS (
    PARTITION BY host, device, queue, depth, bin ORDER BY first_ns, name, category, role ROWS UNBOUNDED PRECEDING
)
UNION ALL
SELECT host, device, queue, async, depth, name, category, role, start_ns, duration_ns, 1 AS slices
FROM slices
WHERE duration_ns >= {bin_ns} OR duration_ns IS NULL
