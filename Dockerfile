# Any image with Python 3.11 to 3.13 and its venv module will do.
ARG BASE=python:3.13-slim

FROM ${BASE} AS runtime
# Kernels compiled for a generic CPU stay valid on whichever node runs the image.
ENV PATH=/opt/giveortake/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/giveortake/kernels \
    NUMBA_CPU_NAME=generic \
    NUMBA_CPU_FEATURES=""

FROM runtime AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/giveortake && pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && pip uninstall --yes pip setuptools \
    && find /opt/giveortake -type d -name tests -prune -exec rm -r {} + \
    && giveortake compile

FROM runtime
COPY --from=build /opt/giveortake /opt/giveortake
RUN install --directory --owner=10001 --group=10001 /models /work
ENV GIVEORTAKE_BIND=0.0.0.0:8000 \
    GIVEORTAKE_MODELS=/models \
    HOME=/tmp
USER 10001:10001
WORKDIR /work
# The one place that is written to, so the root can be read-only.
VOLUME /tmp
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["python", "-I", "-m", "giveortake.service.server.healthcheck"]
ENTRYPOINT ["giveortake"]
CMD ["serve"]
