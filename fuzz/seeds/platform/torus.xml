<platform version="4.1">
<cluster id="c" prefix="" suffix="" radical="0-7" speed="1Gf" bw="1GBps" lat="1us" topology="TORUS" topo_parameters="4,2"/>
</platform>
