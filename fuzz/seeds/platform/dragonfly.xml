<platform version="4.1">
<cluster id="c" prefix="" suffix="" radical="0-7" speed="1Gf" bw="1GBps" lat="1us" topology="DRAGONFLY" topo_parameters="2,1;2,1;2,1;1"/>
</platform>
