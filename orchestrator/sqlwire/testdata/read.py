"""Reads the farm at the URL in argv as a notebook would, with each driver."""

import sys

import pandas
import psycopg
import sqlalchemy

url = sys.argv[1]

engine = sqlalchemy.create_engine(url)
query = sqlalchemy.text(
    "select n, n / 2.0 as half, (select count(*) from runs) as runs from generate_series(1, :last) n"
)
print(pandas.read_sql(query, engine, params={"last": 2}).to_dict("list"))
print("tflops" in pandas.read_sql_table("tflops_history", engine).columns)

with psycopg.connect(url) as conn:
    # After five times the driver prepares the statement, and after a rollback it drops it.
    print([conn.execute("select %s::int + 1", [n], binary=n > 3).fetchall()[0][0] for n in range(8)])
    try:
        conn.execute("select * from kfarm.tokens")
    except psycopg.errors.InsufficientPrivilege:
        conn.rollback()
    with conn.transaction(), conn.transaction():
        print(conn.execute("select %s::text, %s::text, %s::text", ["é'", "", None]).fetchall())
    with conn.pipeline():
        first, second = conn.execute("select 1"), conn.execute("select 2")
    print(first.fetchall(), second.fetchall())
