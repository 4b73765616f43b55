"""The floor: a FastAPI endpoint that commits one synced row. Run with a database path and a port."""

import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from pysqlite3 import dbapi2

database = dbapi2.connect(sys.argv[1], check_same_thread=False)
database.executescript(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE labels (item, label)"
)
app = FastAPI()


class Answer(BaseModel):
    item: str
    label: str


@app.post("/answers", status_code=201)
def answer(body: Answer) -> dict[str, str]:
    with database:
        database.execute("INSERT INTO labels VALUES (?, ?)", (body.item, body.label))
    return {"next": body.item}


uvicorn.run(app, port=int(sys.argv[2]), log_level="warning", access_log=False, timeout_keep_alive=600)
