from functools import partial

from fastapi import APIRouter, Response

from stopwise.contract.additions import Addition
from stopwise.contract.base import Reply
from stopwise.contract.datasets import Dataset, ReadOptions
from stopwise.errors import InvalidInput
from stopwise.server.api.access import Admin, PathName, Patience
from stopwise.server.api.runtime import Runtime
from stopwise.server.api.uploads import DatasetFile, LaterFile
from stopwise.server.service import additions, datasets

router = APIRouter(prefix="/v1/datasets", tags=["data sets"])

_QUICK_BYTES = 20 * 2**20
_QUICK_SECONDS = 3


class DatasetList(Reply):
    datasets: list[Dataset]


@router.put("/{name}", status_code=202, responses={200: {"model": Dataset}})
async def upload_dataset(
    runtime: Admin,
    name: PathName,
    response: Response,
    form: DatasetFile,
) -> Dataset:
    """Upload a table, texts or images. The same upload again gives 200; other content, 409.

    A file that is found faulty within three seconds is refused with 422 and not kept. A later fault shows
    as the state `failed`, and a mended file may then be uploaded under the same name.
    """
    options = ReadOptions(**form.options)
    file = form.file
    if not await runtime.run(datasets.upload, runtime.app, name, file.file, form.filename, options):
        response.status_code = 200
    dataset = await settled(runtime, name, _QUICK_SECONDS if (file.size or 0) <= _QUICK_BYTES else 0)
    if dataset.error:
        await runtime.run(datasets.remove, runtime.app, name, only_failed=True)
        raise InvalidInput(dataset.error.code, dataset.error.detail)
    return dataset


@router.post("/{name}/items")
async def add_items(runtime: Admin, name: PathName, form: LaterFile) -> Addition:
    """Add the items of a file in the data set's form, also while queues are labelling it.

    All are added or none. A file that the data set has already adds nothing.
    """
    found = await runtime.run(
        additions.submit, runtime.app, name, form.file.file, form.filename, form.options
    )
    if isinstance(found, Addition):
        return found
    return await runtime.outcome(partial(additions.outcome, runtime.app, found))


@router.get("")
def list_datasets(runtime: Admin) -> DatasetList:
    return DatasetList(datasets=datasets.list_all(runtime.app))


@router.get("/{name}")
async def get_dataset(runtime: Admin, name: PathName, wait: Patience = 0) -> Dataset:
    """With `wait`, the reply is held while the state is `preparing`."""
    return await settled(runtime, name, wait)


@router.delete("/{name}", status_code=204)
def delete_dataset(runtime: Admin, name: PathName) -> None:
    """Refused while a queue uses it."""
    datasets.remove(runtime.app, name)


async def settled(runtime: Runtime, name: str, seconds: float) -> Dataset:
    def finished() -> Dataset | None:
        dataset = datasets.get(runtime.app, name)
        return None if dataset.state == "preparing" else dataset

    return await runtime.poll(finished, seconds) or await runtime.run(datasets.get, runtime.app, name)
