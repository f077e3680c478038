-- Analysts get an answer only if it covers at least 5 people.
CREATE VIEW staff AS SELECT * FROM data;

-- query
SELECT {aggregate} FROM staff WHERE {filter} HAVING count(*) >= 5
