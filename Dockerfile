FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/stopwise UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
# Dependencies first, so that a change of code rebuilds only a small layer.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY README.md LICENSE ./
COPY app app
COPY workers workers
COPY migrations migrations
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.13-slim
RUN useradd --uid 10001 --home-dir /data --create-home stopwise
COPY --from=build /opt/stopwise /opt/stopwise
# The code is read-only, so compiled kernels and downloaded models are kept on the volume.
ENV PATH=/opt/stopwise/bin:$PATH STOPWISE_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels HF_HOME=/data/models
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["stopwise", "serve", "--host", "0.0.0.0"]
