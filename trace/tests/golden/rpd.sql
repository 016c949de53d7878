-- The run of rocprof/, as rocmProfileData has it.
PRAGMA page_size = 512;
CREATE TABLE "rocpd_string" (id integer PRIMARY KEY, string);
CREATE TABLE "rocpd_api" (id integer PRIMARY KEY, pid, tid, start, end, apiName_id, args_id);
CREATE TABLE "rocpd_op" (id integer PRIMARY KEY, gpuId, queueId, start, end, description_id, opType_id);
CREATE TABLE "rocpd_api_ops" (id integer PRIMARY KEY, api_id, op_id);
CREATE TABLE "rocpd_copyapi" (api_ptr_id bigint PRIMARY KEY, stream, size);
CREATE TABLE "rocpd_monitor" (id integer PRIMARY KEY, deviceType, deviceId, monitorType, start, end, value);
INSERT INTO rocpd_string (string) VALUES (''), ('UserMarker'), ('step, the first'), ('done'), ('hipMemcpyAsync'),
  ('hipLaunchKernel'), ('hipExtLaunchKernel'), ('hipDeviceSynchronize'), ('CopyHostToDevice'), ('KernelExecution'),
  ('add(float*, int)'), ('ncclDevKernel_Generic(ncclDevComm*)');
INSERT INTO rocpd_api VALUES (1, 7, 7, 1000, 20000, 2, 3), (2, 7, 7, 1000, 2000, 5, 1), (3, 7, 7, 3000, 4000, 6, 1),
  (4, 7, 7, 4000, 5000, 7, 1), (5, 7, 7, 5000, 20000, 8, 1), (6, 7, 7, 20000, 20000, 2, 4);
INSERT INTO rocpd_op VALUES (1, 2, 0, 2000, 5000, 1, 9), (2, 2, 0, 6000, 12000, 11, 10), (3, 2, 0, 12000, 19000, 12, 10);
INSERT INTO rocpd_api_ops VALUES (1, 2, 1), (2, 3, 2), (3, 4, 3);
INSERT INTO rocpd_copyapi VALUES (2, '0x0', 4096);
INSERT INTO rocpd_monitor VALUES (1, 'gpu', 0, 'sclk', 1000, 20000, '800');
