# Targets: `slim` cannot train or encode, `gpu` trains with CUDA, and the default one trains on the CPU.
FROM python:3.11-slim AS slim
ENV PIP_NO_CACHE_DIR=1 LABELCOVER_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels HF_HOME=/data/models
RUN useradd --create-home --uid 1000 labelcover && install -d -o labelcover /data
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY service service
COPY migrations migrations
RUN pip install --constraint constraints.txt .
USER labelcover
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/ready', timeout=20)"]
# This address needs LABELCOVER_API_KEYS, or LABELCOVER_ALLOW_OPEN=true.
CMD ["labelcover", "serve", "--host", "0.0.0.0", "--port", "8000"]

FROM slim AS gpu
USER root
RUN pip install --constraint constraints.txt ".[train,text]"
USER labelcover
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM slim AS train
USER root
# PyPI's torch for Linux brings several GB of CUDA with it. uv knows where PyTorch keeps its CPU builds.
# Behind a mirror, give uv's flags for the place that has them, such as --find-links, in TORCH_FROM.
ARG TORCH_FROM="--torch-backend cpu"
RUN pip install --constraint constraints.txt uv \
    && uv pip install --system --no-cache $TORCH_FROM --constraints constraints.txt ".[train,text]"
USER labelcover
