<platform version="4.1"><zone id="all" routing="Floyd">
<cluster id="c" prefix="c" suffix="" radical="0-1,5" speed="1Gf" bw="1GBps" lat="1us" bb_bw="2GBps" bb_sharing_policy="FATPIPE" limiter_link="1GBps" loopback_bw="9GBps"/>
<zone id="z" routing="Full"><host id="a" speed="1Gf,2Gf" pstate="1" core="2"><disk read_bw="1MBps" write_bw="1MBps"/></host><host id="b" speed="1Gf"/>
<link id="l" bandwidth="1Gbps" latency="1ms" sharing_policy="SPLITDUPLEX"/>
<route src="a" dst="b"><link_ctn id="l" direction="UP"/></route></zone>
<zone id="s" routing="Cluster"><cabinet id="k" prefix="k" suffix="" radical="0-1" speed="1Gf" bw="1GBps" lat="0"/>
<router id="r"/><backbone id="bb" bandwidth="1GBps" latency="0"/></zone>
<link id="w" bandwidth="1GBps"/>
<zoneRoute src="c" dst="z" gw_src="cc_router" gw_dst="a"><link_ctn id="w"/></zoneRoute>
<zoneRoute src="z" dst="s" gw_src="b" gw_dst="r" symmetrical="YES"><link_ctn id="w"/></zoneRoute>
<bypassZoneRoute src="c" dst="s" gw_src="c0" gw_dst="r"><link_ctn id="w"/></bypassZoneRoute>
</zone></platform>
