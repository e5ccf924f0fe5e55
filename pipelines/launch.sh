#!/bin/sh
# Starts a job on a cluster: pipelines/launch.sh dask|flink|spark|dataflow JOB.toml
# Only Dask has been run on its own kind of cluster. docs/clusters.md says what each one needs.
set -eu
cluster=$1 job=$2 cores=${CORES:-8}

# Beam's DOCKER workers would see no local file. So each machine runs a pool of workers instead.
pool="--environment_type=EXTERNAL --environment_config=${WORKER_POOL:-localhost:50000}"

case $cluster in
dask) set -- --runner=DaskRunner --dask_client_address="$SCHEDULER" ;;
flink) set -- --runner=FlinkRunner --flink_master="$FLINK_MASTER" --parallelism="$cores" \
    --sdk_worker_parallelism=0 $pool ;;
spark) set -- --runner=PortableRunner --job_endpoint="$SPARK_JOB_SERVER" \
    --sdk_worker_parallelism=0 $pool ;;
dataflow) set -- --runner=DataflowRunner --project="$PROJECT" --region="$REGION" \
    --temp_location="$TEMP_LOCATION" --sdk_container_image="$IMAGE" --sdk_location=container ;;
*) echo "Unknown cluster $cluster: name dask, flink, spark or dataflow." >&2; exit 2 ;;
esac

exec medner run --config "$job" --workers "$cores" -- "$@"
