# A worker image for Flink, Spark and Dataflow. From the repository's root:
#     docker build -f pipelines/Dockerfile -t medner-worker .
# With --worker_pool as its argument, it serves Flink and Spark; see docs/clusters.md.
# The tag must name the Python and Beam versions of the machine that starts the job.
ARG BEAM_IMAGE=apache/beam_python3.11_sdk:2.79.0
FROM ${BEAM_IMAGE}

COPY pyproject.toml setup.py README.md /opt/medner/
COPY medner /opt/medner/medner
RUN pip install --no-cache-dir "/opt/medner[s3,dask]"

# Compiles the loops now, in a folder that the output's owner, who runs the workers, can use too.
ENV NUMBA_CACHE_DIR=/opt/medner/compiled
RUN medner tag "主诉：咳嗽3天。" && medner tag "太阳病，桂枝汤主之。" && chmod -R a+rwX $NUMBA_CACHE_DIR
