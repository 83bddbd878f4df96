-- Student's t for a two-sided 95% interval. From five degrees of freedom the series is right to three figures.
CREATE MACRO t_95(freedom) AS CASE
    WHEN freedom >= 5 THEN 1.959964 + 2.372272 / freedom + 2.822499 / freedom ** 2 + 2.555850 / freedom ** 3
    WHEN freedom >= 1 THEN [12.706, 4.303, 3.182, 2.776][floor(freedom)::INT] END;

-- Half the width of the 95% interval of a mean. It aggregates one row per cluster: its values' total and their number.
CREATE MACRO clustered_margin(total, size) AS t_95(count(*) - 1) / sum(size) * sqrt(greatest(0,
    count(*) / nullif(count(*) - 1, 0) * (
        sum(total * total) - 2 * sum(total) / sum(size) * sum(total * size)
        + (sum(total) / sum(size)) ** 2 * sum(size * size))));
