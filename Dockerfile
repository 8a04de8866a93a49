FROM python:3.11-slim AS build
WORKDIR /src
# The pinned libraries come first, so that a change to Leastwise does not install them again.
COPY requirements.txt .
RUN python -m venv /opt/leastwise \
    && grep -v '^-e' requirements.txt > pinned.txt \
    && /opt/leastwise/bin/pip install --no-cache-dir --no-deps --compile -r pinned.txt
COPY . .
RUN /opt/leastwise/bin/pip install --no-cache-dir --no-deps --compile .

FROM python:3.11-slim
COPY --from=build /opt/leastwise /opt/leastwise
# Journals ask for Arial or Helvetica, and Liberation Sans has their shapes and widths.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-liberation && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --no-create-home leastwise && install -d -o leastwise -m 700 /data
USER 10001
# The image listens on every address, so it must be told its names, or a web page could reach it by DNS rebinding.
ENV PATH=/opt/leastwise/bin:$PATH \
    LEASTWISE_HOST=0.0.0.0 \
    LEASTWISE_ALLOWED_HOSTS=localhost \
    LEASTWISE_PORT=8050 \
    LEASTWISE_STORE=/data \
    MPLCONFIGDIR=/tmp/matplotlib
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', os.environ['LEASTWISE_PORT']); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
CMD ["leastwise", "--no-browser"]
