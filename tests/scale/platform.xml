<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Nodes with 100 Gb/s each way, on a switch that never blocks. A run uses the first few. -->
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-4095" speed="1Gf" sharing_policy="SPLITDUPLEX"
           bw="12.5GBps" lat="1us" loopback_bw="10GBps" loopback_lat="0.2us"/>
</platform>
