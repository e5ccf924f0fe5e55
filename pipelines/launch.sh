#!/bin/sh
# Starts a job on a cluster: pipelines/launch.sh dask|flink|spark|dataflow JOB.toml
# The tests run the Dask command. The other three have not been run; see docs/clusters.md.
set -eu
cluster=$1 job=$2

case $cluster in
dask) set -- --runner=DaskRunner --dask_client_address="$SCHEDULER" ;;
flink) set -- --runner=FlinkRunner --flink_master="$FLINK_MASTER" \
    --environment_type=DOCKER --environment_config="$IMAGE" ;;
spark) set -- --runner=PortableRunner --job_endpoint="$SPARK_JOB_SERVER" \
    --environment_type=DOCKER --environment_config="$IMAGE" ;;
dataflow) set -- --runner=DataflowRunner --project="$PROJECT" --region="$REGION" \
    --temp_location="$TEMP_LOCATION" --sdk_container_image="$IMAGE" --sdk_location=container ;;
*) echo "Unknown cluster $cluster: name dask, flink, spark or dataflow." >&2; exit 2 ;;
esac

exec medner run --config "$job" --workers "${CORES:-8}" -- "$@"
