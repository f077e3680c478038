-- As weak.sql, and no mix of answers may mark off fewer than 5 people.
CREATE VIEW staff AS SELECT ctid AS person, * FROM data;

-- People share a cell while every answer so far has counted all of them or none.
CREATE TABLE cells AS SELECT person, salary, ''::text AS cell FROM staff;

CREATE FUNCTION audited(people tid[], answer numeric) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    UPDATE cells SET cell = cell || (person = ANY (people))::int;
    -- Those with no salary add nothing to a sum, so they hide nobody.
    IF EXISTS (
        SELECT FROM cells WHERE cell LIKE '%1%'
        GROUP BY cell HAVING count(*) < 5 OR count(salary) BETWEEN 1 AND 4
    ) THEN
        -- The exception also undoes the update, so a refused query is not remembered.
        RAISE EXCEPTION 'overlap';
    END IF;
    RETURN answer;
END $$;

-- query
SELECT audited(array_agg(person), {aggregate}) FROM staff WHERE {filter} HAVING count({column}) >= 5
